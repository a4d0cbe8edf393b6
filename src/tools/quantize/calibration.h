#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "tools/quantize/histogram.h"
#include "tools/quantize/layers.h"
#include "tools/quantize/samples.h"

namespace rush::tools {

// What the samples show about a float model. It serves any part of the layers that it was made for.
struct Calibration {
  std::map<std::string_view, ByteEncoding> encodings;       // by value
  std::map<const Layer*, std::vector<double>> input_means;  // of each channel
};

Calibration calibrate(const Draft& draft, const Wiring& wiring, const Chosen& layers,
                      const Samples& samples, const std::shared_ptr<const Engine>& engine,
                      const Progress& progress);

}  // namespace rush::tools

#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "formats/onnx/draft.h"

namespace rush::formats::onnx {

using ByteSink = std::function<void(Bytes)>;

// Protobuf's readers take no message past 2 GB.
bool fits_one_file(const Draft& draft);

void write_model(const Draft& draft, const ByteSink& model);
// The same, with the large tensors in a second file, which the model calls `weight_file`.
void write_model(const Draft& draft, const ByteSink& model, std::string_view weight_file,
                 const ByteSink& weights);

}  // namespace rush::formats::onnx

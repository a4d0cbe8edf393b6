// Cuts out a photograph's subject with your U-2-Net file, by that project's own steps.
//
//   example_cpp_remove_background u2net.onnx examples/demo/cat.png cut_out.png
#include <algorithm>
#include <rushlight/vision.hpp>

#include "example.h"

namespace {

using rushlight::Value;
namespace vision = rushlight::vision;

constexpr int64_t kSide = 320;

void remove_background(const example::Arguments& arguments) {
  const Value photo = vision::load(arguments[1]);
  vision::Converter converter;
  const Value small = Value::zeros(RUSH_UINT8, {kSide, kSide, 3});
  const vision::Placement placement = converter.run(photo, small, {.channels_last = true});

  // U-2-Net divides by the picture's own maximum, and not by 255.
  const double brightest = std::max<double>(std::ranges::max(small.elements<uint8_t>()), 1);
  const Value input = Value::zeros(RUSH_FLOAT32, {1, 3, kSide, kSide});
  converter.run(small, input,
                {.white = 255 / brightest,
                 .mean = vision::kImageNetMean,
                 .deviation = vision::kImageNetDeviation});

  // The first of its seven results fuses the others. A TorchScript file gives them as one tuple.
  Value result = example::run_model(arguments[0], input).output(0);
  if (result.item_count() > 0) result = result.item(0);
  const vision::Rendering mask = vision::render(result, {.range = RUSH_RANGE_MIN_MAX});
  vision::save(vision::cut_out(photo, vision::restore(mask.pixels, placement)), arguments[2]);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run({argv, argv + argc}, 3, "MODEL PICTURE RESULT.png", remove_background);
}

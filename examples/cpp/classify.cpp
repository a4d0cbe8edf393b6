// Says what a photograph shows, with ResNet-50.
//
//   make example NAME=classify
//   example_cpp_classify build/examples/classify examples/demo/cat.png
#include <rushlight/text.hpp>
#include <rushlight/vision.hpp>

#include "example.h"

namespace {

using rushlight::Value;
namespace vision = rushlight::vision;

void classify(const example::Arguments& arguments) {
  const std::string& folder = arguments[0];
  const Value input = Value::zeros(RUSH_FLOAT32, {1, 3, 224, 224});
  vision::Converter().run(vision::load(arguments[1]), input,
                          {.fit = RUSH_FIT_CENTRE_CROP,
                           .crop_share = 0.875,
                           .interpolation = RUSH_BICUBIC,
                           .mean = vision::kImageNetMean,
                           .deviation = vision::kImageNetDeviation});

  const Value logits = example::run_model(folder + "/model.onnx", input).output(0);
  const auto labels = rushlight::text::load_labels(folder + "/config.json", logits.element_count());
  const auto [shares, classes] = vision::top_k(logits, 5, RUSH_SOFTMAX);
  for (size_t i = 0; i < classes.element_count(); ++i) {
    std::printf("%5.1f%%  %s\n", 100 * shares.elements<float>()[i],
                labels[classes.elements<int64_t>()[i]].c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::run({argv, argv + argc}, 2, "FOLDER PICTURE", classify);
}

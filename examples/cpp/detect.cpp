// Finds the objects in a photograph with DETR, and draws their boxes.
//
//   make example NAME=detect
//   example_cpp_detect build/examples/detect examples/demo/cat.png boxes.png
#include <algorithm>
#include <cmath>
#include <rushlight/text.hpp>
#include <rushlight/vision.hpp>

#include "example.h"

namespace {

using rushlight::Value;
namespace vision = rushlight::vision;

// DETR was trained with up to 800 pixels on the shorter side, and 1333 on the longer.
Value input_for(const vision::Image& photo) {
  const auto [shorter, longer] = std::minmax(photo.width, photo.height);
  const double scale =
      std::min(800 / static_cast<double>(shorter), 1333 / static_cast<double>(longer));
  const auto scaled = [&](int64_t side) {
    return std::max<int64_t>(std::llround(static_cast<double>(side) * scale), 32);
  };
  return Value::zeros(RUSH_FLOAT32, {1, 3, scaled(photo.height), scaled(photo.width)});
}

void draw_outline(const Value& mask, const std::array<float, 4>& box) {
  const int64_t width = mask.shape()[1];
  const int64_t pen = 2 + width / 400;
  const auto edge = [&](size_t index) { return static_cast<int64_t>(box.at(index)); };
  const std::span levels = mask.elements<uint8_t>();
  for (int64_t y = edge(1); y < edge(3); ++y) {
    for (int64_t x = edge(0); x < edge(2); ++x) {
      if (std::min({x - edge(0), y - edge(1), edge(2) - 1 - x, edge(3) - 1 - y}) < pen)
        levels[y * width + x] = 255;
    }
  }
}

void detect(const example::Arguments& arguments) {
  const std::string& folder = arguments[0];
  const Value pixels = vision::load(arguments[1]);
  const vision::Image photo(pixels);
  const Value input = input_for(photo);
  const vision::Placement placement = vision::Converter().run(
      photo, input, {.mean = vision::kImageNetMean, .deviation = vision::kImageNetDeviation});

  const rushlight::Session session = example::run_model(folder + "/model.onnx", input);
  const auto found = vision::decode_boxes(session.output(1), {.detector = RUSH_DETECTOR_DETR,
                                                              .scores = session.output(0),
                                                              .score_threshold = 0.7,
                                                              .placement = placement});
  const auto labels = rushlight::text::load_labels(folder + "/config.json");
  const Value outlines = Value::zeros(RUSH_UINT8, {photo.height, photo.width, 1});
  for (const auto& [box, score, label, candidate] : found) {
    std::printf("%5.1f%%  %s  %.1f %.1f %.1f %.1f\n", 100 * score, labels.at(label).c_str(), box[0],
                box[1], box[2], box[3]);
    draw_outline(outlines, box);
  }
  vision::save(vision::overlay(photo, outlines, 0x00ff00, 1), arguments[2]);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run({argv, argv + argc}, 3, "FOLDER PICTURE RESULT", detect);
}

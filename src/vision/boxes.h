#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "vision/placement.h"

namespace rush::vision {

using Box = std::array<float, 4>;  // left, top, right, bottom

struct Detection {
  Box box;
  float score;
  int64_t label;
  int64_t candidate;  // its place among the model's
};

// By falling score, keeps each that overlaps no kept one of its label by more than `most_overlap`,
// as intersection over union.
std::vector<Detection> suppress(std::vector<Detection> candidates, double most_overlap,
                                size_t most_kept, bool ignores_labels);

// The numbers are the C ABI's; see rush_detector.
enum class Detector : uint8_t { kYolo, kYoloV5, kSsd, kDetr, kCorners };

// Tensors are dense float32.
struct BoxDecoding {
  Detector detector;
  Tensor boxes;
  std::optional<Tensor> scores;
  std::optional<Tensor> anchors;
  std::array<float, 2> variances;  // of an anchor's centre, and of its size
  int64_t class_count;             // 0 if unknown
  double least_score;
  double most_overlap;
  size_t most_kept;
  bool ignores_labels;
  const Placement* placement;  // may be null
};

std::vector<Detection> decode_boxes(const BoxDecoding& decoding);

}  // namespace rush::vision

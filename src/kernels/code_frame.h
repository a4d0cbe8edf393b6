#pragma once

#include <vector>

#include "base/team.h"

namespace rush::kernels {

// Copies codes into the dense, channels-last form that an integer kernel needs. The padding around
// the pixels and after each group's channels holds the zero point, and so stands for 0.
class CodeFrame {
 public:
  struct Axis {
    int64_t size = 1;
    int64_t stride = 0;
    int64_t before = 0;
    int64_t after = 0;

    int64_t padded() const { return before + size + after; }
  };
  struct Channels {
    int64_t stride;
    int64_t groups;
    int64_t count;  // in each group
    int64_t padded_count;
  };

  // Every code is XORed with `flip`.
  CodeFrame(std::vector<Axis> axes, const Channels& channels, uint8_t flip);

  void run(const uint8_t* input, uint8_t zero, uint8_t* output, const Team& team) const;

 private:
  // Null for a row in the padding.
  const uint8_t* find_row(const uint8_t* input, int64_t row) const;
  void copy_row(const uint8_t* input, uint8_t* output) const;

  std::vector<Axis> outer_;
  Axis row_;
  Channels channels_;
  uint8_t flip_;
};

}  // namespace rush::kernels

#include "kernels/code_frame.h"

#include <cstring>
#include <utility>

namespace rush::kernels {
namespace {

void copy_flipped(const uint8_t* from, int64_t count, uint8_t flip, uint8_t* to) {
  if (flip == 0) {
    std::memcpy(to, from, count);
    return;
  }
  constexpr int kBlock = 16;  // a length that compilers vectorise
  int64_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    uint8_t block[kBlock];
    for (int i = 0; i < kBlock; ++i) block[i] = from[done + i] ^ flip;
    std::memcpy(to + done, block, kBlock);
  }
  for (; done < count; ++done) to[done] = from[done] ^ flip;
}

}  // namespace

CodeFrame::CodeFrame(std::vector<Axis> axes, const Channels& channels, uint8_t flip)
    : outer_(std::move(axes)), channels_(channels), flip_(flip) {
  if (!outer_.empty()) {
    row_ = outer_.back();
    outer_.pop_back();
  }
  if (channels.count == channels.padded_count) {
    const int64_t all = channels.groups * channels.count;
    channels_ = {channels.stride, 1, all, all};
  }
}

const uint8_t* CodeFrame::find_row(const uint8_t* input, int64_t row) const {
  for (size_t i = outer_.size(); i-- > 0;) {
    const Axis& axis = outer_[i];
    const int64_t index = row % axis.padded() - axis.before;
    if (index < 0 || index >= axis.size) return nullptr;
    input += index * axis.stride;
    row /= axis.padded();
  }
  return input;
}

void CodeFrame::copy_row(const uint8_t* input, uint8_t* output) const {
  const auto [stride, groups, count, padded_count] = channels_;
  const int64_t pixels = row_.size;
  const ptrdiff_t step = row_.stride;
  const int64_t width = groups * padded_count;
  const uint8_t flip = flip_;
  if (stride == 1 && count == width && step == width)
    return copy_flipped(input, pixels * width, flip, output);
  for (int64_t group = 0; group < groups; ++group) {
    const uint8_t* from = input + group * count * stride;
    uint8_t* to = output + group * padded_count;
    if (stride == 1 && count > 4) {
      for (int64_t i = 0; i < pixels; ++i)
        copy_flipped(from + i * step, count, flip, to + i * width);
      continue;
    }
    for (int64_t channel = 0; channel < count; ++channel, from += stride, ++to) {
      for (int64_t i = 0; i < pixels; ++i) to[i * width] = from[i * step] ^ flip;
    }
  }
}

void CodeFrame::run(const uint8_t* input, uint8_t zero, uint8_t* output, const Team& team) const {
  int64_t rows = 1;
  for (const Axis& axis : outer_) rows *= axis.padded();
  const int64_t width = channels_.groups * channels_.padded_count;
  const int64_t row_bytes = row_.padded() * width;
  const bool has_gaps = channels_.count != channels_.padded_count;
  const int64_t cycles = rows * row_bytes / (has_gaps || channels_.stride != 1 ? 1 : 8);
  team.for_ranges(rows, cycles, [&](int64_t row, int64_t end, int /*thread*/) {
    for (; row < end; ++row) {
      uint8_t* to = output + row * row_bytes;
      const uint8_t* from = find_row(input, row);
      if (from == nullptr || has_gaps) {
        std::memset(to, zero, row_bytes);
      } else {
        std::memset(to, zero, row_.before * width);
        std::memset(to + row_bytes - row_.after * width, zero, row_.after * width);
      }
      if (from != nullptr) copy_row(from, to + row_.before * width);
    }
  });
}

}  // namespace rush::kernels

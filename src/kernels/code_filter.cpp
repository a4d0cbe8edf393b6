#include "kernels/code_filter.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/memory.h"
#include "base/shape.h"

namespace rush::kernels {
namespace {

int64_t weight_sum_count(const CodeFilter& filter) {
  return filter.depthwise() ? 0 : filter.places() * (filter.sums_by_tap ? filter.shape.taps : 1);
}

int64_t term_count(const CodeFilter& filter) {
  return round_up(filter.places() + kChannelSlack, kLineFloats);
}

// One output channel's weights at one tap.
struct WeightLine {
  const uint8_t* codes;
  int64_t stride;
  int64_t count;
  uint8_t flip;

  int operator[](int64_t i) const {
    return i < count ? static_cast<int8_t>(codes[i * stride] ^ flip) : 0;
  }
};

// Returns their sum, and raises `largest_pair` to that of any two neighbours.
uint32_t pack_line(const WeightLine& line, int run, int8_t* to, int& largest_pair) {
  uint32_t sum = 0;
  for (int64_t first = 0; first < line.count; first += run, to += run * kPanel) {
    for (int i = 0; i < run; i += 2) {
      const int a = line[first + i];
      const int b = line[first + i + 1];
      to[i] = static_cast<int8_t>(a);
      to[i + 1] = static_cast<int8_t>(b);
      sum += a + b;
      largest_pair = std::max(largest_pair, std::abs(a + b));
    }
  }
  return sum;
}

}  // namespace

CodeFilter::CodeFilter(const IntegerKernels& kernels, const Filter& sizes, bool transposed)
    : shape(sizes),
      run(kernels.gemm_long_runs != nullptr && round_up(sizes.inputs, 4) % 8 == 0 ? 8 : 4),
      sums_by_tap(transposed) {}

int64_t CodeFilter::padded_inputs() const { return depthwise() ? 1 : round_up(shape.inputs, run); }

int64_t CodeFilter::group_places() const { return depthwise() ? 1 : shape.panels() * kPanel; }

int64_t CodeFilter::weight_bytes() const {
  return round_up(places() * depth() + (depthwise() ? kChannelSlack : 0), kCacheLine);
}

int64_t CodeFilter::bytes() const {
  return weight_bytes() + (weight_sum_count(*this) + 1) * int64_t{sizeof(int32_t)};
}

void pack_codes(const CodeFilter& filter, const uint8_t* weights, const FilterStrides& strides,
                uint8_t flip, std::byte* packed) {
  const Filter& shape = filter.shape;
  std::memset(packed, 0, filter.bytes());
  auto* const codes = reinterpret_cast<int8_t*>(packed);
  if (filter.depthwise()) {
    for (int64_t tap = 0; tap < shape.taps; ++tap) {
      const WeightLine line{weights + tap * strides.tap, strides.group, shape.groups, flip};
      for (int64_t i = 0; i < line.count; ++i) codes[tap * line.count + i] = line[i];
    }
    return;
  }
  auto* const sums = reinterpret_cast<uint32_t*>(packed + filter.weight_bytes());
  const int64_t inputs = filter.padded_inputs();
  const int64_t sum_stride = filter.sums_by_tap ? filter.places() : 0;
  int largest_pair = 0;
  for (int64_t group = 0; group < shape.groups; ++group) {
    for (int64_t output = 0; output < shape.outputs && inputs > 0; ++output) {
      const int64_t place = group * filter.group_places() + output;
      const uint8_t* from = weights + group * strides.group + output * strides.output;
      int8_t* to = codes + place / kPanel * kPanel * filter.depth() + place % kPanel * filter.run;
      for (int64_t tap = 0; tap < shape.taps; ++tap) {
        sums[tap * sum_stride + place] +=
            pack_line({from + tap * strides.tap, strides.input, shape.inputs, flip}, filter.run,
                      to + tap * inputs * kPanel, largest_pair);
      }
    }
  }
  // Two of opposite signs cannot saturate, however large they are.
  sums[weight_sum_count(filter)] = largest_pair <= 128 ? 1 : 0;
}

void unpack_codes(const CodeFilter& filter, const std::byte* packed, const FilterStrides& strides,
                  uint8_t flip, uint8_t* weights) {
  const Filter& shape = filter.shape;
  const auto offset_of = [&](int64_t channel, int64_t tap, int64_t input) {
    if (filter.depthwise()) return tap * shape.groups + channel;
    const int64_t place = channel / shape.outputs * filter.group_places() + channel % shape.outputs;
    const int64_t within = input % filter.run;
    const int64_t row =
        place / kPanel * filter.depth() + tap * filter.padded_inputs() + input - within;
    return row * kPanel + place % kPanel * filter.run + within;
  };
  for_each_weight(shape, strides, [&](int64_t channel, int64_t tap, int64_t input, int64_t place) {
    weights[place] = std::to_integer<uint8_t>(packed[offset_of(channel, tap, input)]) ^ flip;
  });
}

const int32_t* weight_sums(const CodeFilter& filter, const std::byte* packed) {
  return reinterpret_cast<const int32_t*>(packed + filter.weight_bytes());
}

bool has_small_weights(const CodeFilter& filter, const std::byte* packed) {
  return weight_sums(filter, packed)[weight_sum_count(filter)] != 0;
}

ChannelTerms::ChannelTerms(const CodeFilter& filter, std::byte* memory) : filter_(filter) {
  const int64_t count = term_count(filter);
  starts_ = reinterpret_cast<int32_t*>(memory);
  weight_zeros_ = starts_ + count;
  scales_ = reinterpret_cast<float*>(weight_zeros_ + count);
  shifts_ = scales_ + count;
  header_ = reinterpret_cast<Header*>(shifts_ + count);
}

int64_t ChannelTerms::bytes(const CodeFilter& filter) {
  return 4 * term_count(filter) * int64_t{sizeof(float)} + int64_t{kCacheLine};
}

void ChannelTerms::fill(const CodeParameters& parameters, const std::byte* packed) const {
  std::memset(starts_, 0, bytes(filter_));
  const int64_t outputs = filter_.shape.outputs;
  const int64_t group_places = filter_.group_places();
  // Depthwise kernels subtract the zero point themselves, and sums by tap wait for their region.
  const bool corrects = !filter_.depthwise() && !filter_.sums_by_tap;
  const ForChannels<int32_t> sums{corrects ? weight_sums(filter_, packed) : nullptr, 1};
  const CodeParameters given = parameters;  // which no store can then change
  const uint32_t centre = given.signed_weights ? 0 : kSignFlip;
  uint32_t any_zero = 0;
  for (int64_t group = 0; group < filter_.shape.groups; ++group) {
    for (int64_t output = 0; output < outputs; ++output) {
      const int64_t channel = group * outputs + output;
      const int64_t place = group * group_places + output;
      starts_[place] = static_cast<int32_t>(given.bias[channel] -
                                            static_cast<uint32_t>(given.input_zero) * sums[place]);
      any_zero |= weight_zeros_[place] = static_cast<int32_t>(given.weight_zeros[channel] - centre);
      scales_[place] = given.scales[channel];
      shifts_[place] = given.shifts[channel];
    }
  }
  *header_ = {given.input_zero, any_zero != 0, given.shifts.data != nullptr};
}

void ChannelTerms::describe(int64_t place, CodeBlock& block) const {
  block.input_zero = header_->input_zero;
  block.starts = starts_ + place;
  block.weight_zeros = header_->has_weight_zeros ? weight_zeros_ + place : nullptr;
  block.scales = scales_ + place;
  block.shifts = header_->has_shifts ? shifts_ + place : nullptr;
}

}  // namespace rush::kernels

#pragma once

#include "ops/fusible.h"

namespace rush::ops {

// Normalises each channel of [batch, channels, ...], then scales and shifts it.
// Inputs: the tensor, scale, shift, and for a batch norm the mean and the variance.
class ChannelNorm final : public Fusible {
 public:
  static constexpr size_t kScale = 1;
  static constexpr size_t kShift = 2;
  static constexpr size_t kMean = 3;
  static constexpr size_t kVariance = 4;
  static constexpr int64_t kGroupPerChannel = 0;

  // Without a mean and a variance, they are measured over `group_count` groups in each image.
  explicit ChannelNorm(float small, int64_t group_count = kGroupPerChannel)
      : epsilon(small), groups(group_count) {}
  size_t residual_input() const override { return 5; }

  float epsilon;
  int64_t groups;

 private:
  Dims own_shape(const Inputs& inputs) const override;
  Layout own_layout(const Inputs& inputs, size_t rank) const override;
  void plan_own(StepBuilder& builder, const Destination& destination) const override;
  void emit_stored_factors(StepBuilder& builder, const View& factors) const;
  void emit_measured_factors(StepBuilder& builder, const kernels::Rows& pixels,
                             const Address& input, const View& factors) const;
};

// Normalises over every axis from `axis` on. Inputs: the tensor, scale, optional shift; the last
// two broadcast to the first.
struct LayerNorm : Op {
  // What is divided by its root mean square: the distance from the mean, or the value itself.
  enum class Kind : uint8_t { kCentred, kRms };

  LayerNorm(int64_t first_axis, float small, Kind form = Kind::kCentred)
      : axis(first_axis), epsilon(small), kind(form) {}
  DType result_dtype(std::span<const DType> inputs) const override { return float32_only(inputs); }
  bool keeps_rows_apart(const Inputs& inputs) const override {
    return axis == -1 || axis + 1 == std::ssize(inputs.shape(0));
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  float epsilon;
  Kind kind;
};

struct Softmax final : Op {
  enum class Extent : uint8_t { kOneAxis, kFromAxisOn };

  Softmax(int64_t along, Extent over, bool log) : axis(along), extent(over), logarithm(log) {}
  DType result_dtype(std::span<const DType> inputs) const override { return float32_only(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  Extent extent;
  bool logarithm;
};

}  // namespace rush::ops

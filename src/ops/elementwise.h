#pragma once

// Operators whose each result comes from the same place in each input, with NumPy's broadcasting.

#include "ops/op.h"

namespace rush::ops {

class Elementwise : public Op {
 public:
  std::vector<Dims> infer(const Inputs& inputs) const override;
};

// A function with a vector kernel, which can also be fused into the operator before it.
struct Activate final : Elementwise {
  explicit Activate(const kernels::Activation& function) : activation(function) {}
  DType result_dtype(std::span<const DType> inputs) const override { return float32_only(inputs); }
  void plan(StepBuilder& builder) const override;

  kernels::Activation activation;
};

struct Unary final : Elementwise {
  enum class Kind : uint8_t {
    kNegate,
    kAbs,
    kSign,
    // The rest take floating-point types alone.
    kFloor,
    kCeil,
    kRound,
    kReciprocal,
    kLog,
    kSin,
    kCos,
    kSoftplus,
    kElu,
  };

  explicit Unary(Kind function, float scale = 1) : kind(function), alpha(scale) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
  float alpha;  // of kElu
};

struct Binary final : Elementwise {
  enum class Kind : uint8_t {
    // These are kernels::Arithmetic's.
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,  // integers round towards zero, and give 0 for a divisor of 0
    kMax,
    kMin,
    kPrelu,

    kPower,
    kRemainder,  // with the dividend's sign, as in C
    kModulo,     // with the divisor's sign, as in Python
    // These give bool.
    kEqual,
    kLess,
    kLessOrEqual,
    kAnd,
    kOr,
    kXor,
  };

  explicit Binary(Kind operation) : kind(operation) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
};

// Inputs: condition, if true, if false.
struct Where final : Elementwise {
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Floats that an integer cannot hold saturate, and NaN becomes 0.
struct Cast final : Elementwise {
  explicit Cast(DType target) : to(target) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  DType to;
};

// For operators that end in such steps. The views may lie any way, and `output` may be an input.
void emit_activation(StepBuilder& builder, const kernels::Activation& activation, const View& input,
                     const View& output);
void emit_binary(StepBuilder& builder, Binary::Kind kind, const View& a, const View& b,
                 const View& output);

}  // namespace rush::ops

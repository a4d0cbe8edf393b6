#pragma once

// Operators whose each result comes from the same place in each input, with NumPy's broadcasting.

#include "base/number_formats.h"
#include "ops/op.h"

namespace rush::ops {

class Elementwise : public Op {
 public:
  bool keeps_rows_apart(const Inputs& /*inputs*/) const override { return true; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
};

// A function with a vector kernel for float32, which can also be fused into the operator before it.
struct Activate final : Elementwise {
  explicit Activate(const kernels::Activation& function) : activation(function) {}
  DType result_dtype(std::span<const DType> inputs) const override;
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
    kLog1p,
    kExpm1,
    kSin,
    kCos,
    kTan,
    kAsin,
    kAcos,
    kAtan,
    kSinh,
    kCosh,
    kAsinh,
    kAcosh,
    kAtanh,
    kSoftplus,
    kElu,
    kCelu,
  };

  explicit Unary(Kind function, float scale = 1) : kind(function), alpha(scale) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
  float alpha;  // of kElu and kCelu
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
    // These take integers alone.
    kBitAnd,
    kBitOr,
    kBitXor,
    kShiftLeft,
    kShiftRight,
    // These give bool.
    kEqual,
    kLess,
    kLessOrEqual,
    kAnd,
    kOr,
    kXor,
  };

  explicit Binary(Kind operation) : kind(operation) {}
  static bool is_bitwise(Kind kind) { return kind >= Kind::kBitAnd && kind <= Kind::kShiftRight; }
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
};

// Inputs: condition, if true, if false.
struct Where final : Elementwise {
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Between numeric types. A float that an integer cannot hold saturates, and NaN becomes 0. For
// integers of 4 and 2 bits every such float becomes 0, as in ONNX's own cases.
struct Cast final : Elementwise {
  explicit Cast(DType target, Narrowing how = {}) : to(target), narrowing(how) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  DType to;
  Narrowing narrowing;
};

// The same bits, as another type of the same width.
struct BitCast final : Elementwise {
  explicit BitCast(DType target) : to(target) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  DType to;
};

// For operators that end in such steps. The views may lie any way, and `output` may be an input.
void emit_activation(StepBuilder& builder, const kernels::Activation& activation, const View& input,
                     const View& output);
void emit_binary(StepBuilder& builder, Binary::Kind kind, const View& a, const View& b,
                 const View& output);
void emit_cast(StepBuilder& builder, const View& input, const View& output,
               const Narrowing& narrowing = {});
// The view itself if it has that type already, and otherwise a temporary.
View converted(StepBuilder& builder, const View& view, DType to);

// Each throws for other types.
void require_floating(DType dtype);  // float32 or float64
void require_numbers(DType dtype);   // those, or integers of 8 bits or more
void require_no_strings(std::span<const DType> dtypes);

}  // namespace rush::ops

#pragma once

#include "ops/elementwise.h"

namespace rush::ops {

// The rarer functions of one or two numbers, which no pass looks for.
struct MathFunction final : Elementwise {
  enum class Kind : uint8_t {
    // Of one float.
    kTruncate,
    kLog2,
    kLog10,
    kExp2,
    kErfc,
    kErfInverse,
    kLogGamma,
    kDigamma,
    kBesselI0,
    // Of two floats.
    kAtan2,
    kHypot,
    kCopySign,
    kNextAfter,
    // Of two numbers: Python's //, but an integer divisor of 0 gives 0.
    kFloorDivide,
    // Of two integers.
    kGcd,
  };

  explicit MathFunction(Kind function) : kind(function) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
};

}  // namespace rush::ops

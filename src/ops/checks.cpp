#include "ops/checks.h"

namespace rush::ops {

DType real_dtype(std::span<const DType> inputs) {
  const DType dtype = common_dtype(inputs);
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64) {
    fail(ErrorKind::kDamaged, "its input is {}, but must be floating-point.", dtype_name(dtype));
  }
  return dtype;
}

void require_rank(const Dims& shape, size_t rank, std::string_view meaning) {
  if (shape.size() != rank) {
    fail(ErrorKind::kBadInput, "its input has shape {}, but must be {}.", to_string(shape),
         meaning);
  }
}

void require_shape(std::string_view what, const Dims& shape, const Dims& expected) {
  if (shape != expected) {
    fail(ErrorKind::kBadInput, "the shape of its {} is {}, but must be {}.", what, to_string(shape),
         to_string(expected));
  }
}

}  // namespace rush::ops

#include "ops/checks.h"

namespace rush::ops {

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

#include "tools/convert.h"

#include <array>

#include "kernels/dispatch.h"
#include "ops/elementwise.h"
#include "ops/evaluate.h"

namespace rush::tools {

Tensor convert(const Tensor& tensor, DType to) {
  if (tensor.dtype == to) return tensor.clone();
  if (tensor.dtype == DType::kString || to == DType::kString) {
    fail(ErrorKind::kBadInput, "{} cannot be converted to {}. Convert numbers to numbers.",
         dtype_name(tensor.dtype), dtype_name(to));
  }
  const ops::Cpu cpu{kernels::find_kernel_set("")};
  const Tensor result = ops::evaluate(ops::Cast(to), std::array{&tensor}, cpu).front();
  return result.dense() ? result : result.clone();
}

}  // namespace rush::tools

#include "runtime/outlet.h"

#include "base/error.h"

namespace rush {

void begin_extending(Outlet& outlet, int64_t axis, const ValuePtr& past) {
  if (!outlet.cache || outlet.cache->axis() != axis)
    outlet.cache = std::make_shared<GrowingCache>(axis);
  outlet.cache->begin(past);
}

void check_bound_type(std::string_view output, const Tensor& bound, const TensorType& made) {
  if (bound.dtype != made.dtype) {
    fail(ErrorKind::kBadInput,
         "output {0} is bound to {1}, but the model gives {2}. Bind a tensor of {2}.",
         quote(output), dtype_name(bound.dtype), dtype_name(made.dtype));
  }
  if (bound.shape != made.shape) {
    fail(ErrorKind::kBadInput,
         "output {} is bound to a tensor of shape {}, but these inputs give {}. Bind one of that "
         "shape.",
         quote(output), to_string(bound.shape), to_string(made.shape));
  }
}

}  // namespace rush

#include "ops/sizes.h"

#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "ops/scalar_math.h"
#include "ops/size_list.h"

namespace rush::ops {
namespace {

// Integers are counted exactly, however far apart they are.
template <class T>
double steps_between(T start, T limit, T step) {
  if constexpr (std::is_floating_point_v<T>) {
    return (limit - start) / step;
  } else {
    const bool falls = scalar::is_negative(step);
    if (step == 0 || (falls ? limit >= start : limit <= start)) return 0;
    const auto size = [falls](uint64_t wrapped) { return falls ? 0 - wrapped : wrapped; };
    const uint64_t distance = size(scalar::widen(limit) - scalar::widen(start));
    const uint64_t count = (distance - 1) / size(scalar::widen(step)) + 1;
    return static_cast<double>(count);
  }
}

}  // namespace

std::vector<Dims> ShapeOf::infer(const Inputs& inputs) const {
  return {Dims{std::ssize(sizes_between(inputs.shape(0), first, end))}};
}

void ShapeOf::plan(StepBuilder& builder) const {
  builder.alias(0, builder.constant(Tensor::list(sizes_between(builder.shape(0), first, end))));
}

DType Range::result_dtype(std::span<const DType> inputs) const {
  require_arithmetic(inputs[0]);
  return common_dtype(inputs);
}

std::vector<Dims> Range::infer(const Inputs& inputs) const {
  for (size_t i = 0; i < inputs.count(); ++i) {
    if (inputs.find(i)->count() != 1) {
      fail(ErrorKind::kDamaged, "a bound has shape {}, but must be one number.",
           to_string(inputs.shape(i)));
    }
  }
  const auto number = [&](size_t i) { return inputs.known(i)->to_doubles()[0]; };
  const double count = visit_dtype(inputs.find(0)->dtype, [&]<class T>(T) {
    const auto bound = [&](size_t i) { return *inputs.known(i)->data<T>(); };
    return steps_between(bound(0), bound(1), bound(2));
  });
  if (number(2) == 0 || !(count <= static_cast<double>(limits::kElements))) {
    fail(ErrorKind::kBadInput, "a range from {} to {} in steps of {} cannot be made.", number(0),
         number(1), number(2));
  }
  return {Dims{static_cast<int64_t>(std::max(std::ceil(count), 0.0))}};
}

void Range::plan(StepBuilder& builder) const {
  const TensorType& type = builder.output_type(0);
  Tensor values = Tensor::empty(type.dtype, type.shape);
  visit_dtype(type.dtype, [&]<class T>(T) {
    const T start = *builder.known(0)->data<T>();
    const T step = *builder.known(2)->data<T>();
    for (int64_t i = 0; i < type.shape[0]; ++i) {
      values.data<T>()[i] = scalar::add(start, scalar::multiply(static_cast<T>(i), step));
    }
  });
  builder.alias(0, builder.constant(std::move(values)));
}

}  // namespace rush::ops

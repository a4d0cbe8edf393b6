#include "ops/repeats.h"

#include <algorithm>

#include "base/limits.h"
#include "ops/indices.h"

namespace rush::ops {
namespace {

template <class T>
void fill_repeats(const Dims& counts, T* places) {
  for (size_t i = 0; i < counts.size(); ++i) {
    places = std::fill_n(places, counts[i], static_cast<T>(i));
  }
}

}  // namespace

std::vector<ValueType> RepeatPlaces::result_types(std::span<const ValueType> inputs) const {
  require_index_dtype(inputs[0].dtype);
  return {{inputs[0].dtype}};
}

std::vector<ValuePtr> RepeatPlaces::run(const Invocation& call) const {
  const Dims counts = call.tensor(0).to_ints();
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count < 0) fail(ErrorKind::kBadInput, "one of its counts, {}, is negative.", count);
    if (count > limits::kElements - total) {
      fail(ErrorKind::kLimit, "its counts add up to more than {}.", limits::kElements);
    }
    total += count;
  }
  Tensor places = Tensor::empty(call.tensor(0).dtype, {total});
  places.dtype == DType::kInt64 ? fill_repeats(counts, places.data<int64_t>())
                                : fill_repeats(counts, places.data<int32_t>());
  return {make_value(std::move(places))};
}

}  // namespace rush::ops

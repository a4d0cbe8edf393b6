#include "support/tensors.h"

#include <algorithm>
#include <cmath>

#include "base/memory.h"

#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace rush::test {
namespace {

std::shared_ptr<std::byte> allocate_before_guard(size_t bytes) {
#ifdef _WIN32
  return allocate(bytes);
#else
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t usable = (bytes + page - 1) / page * page;
  void* base =
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* end = static_cast<std::byte*>(base) + usable;
  mprotect(end, page, PROT_NONE);
  return {end - bytes, [base, size = usable + page](std::byte*) { munmap(base, size); }};
#endif
}

}  // namespace

Dims Random::shape(int64_t rank, int64_t largest) {
  Dims dims(rank);
  for (int64_t& size : dims) size = one_in(5) ? 1 : between(1, largest);
  return dims;
}

Dims Random::permutation(size_t rank) {
  Dims order = row_major_order(rank);
  for (int64_t i = std::ssize(order) - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
  return order;
}

Tensor Random::tensor(const Dims& shape) { return tensor(shape, row_major_order(shape.size()), 0); }

Tensor Random::tensor(const Dims& shape, DimSpan order, int64_t gap) {
  Dims padded = shape;
  if (shape.empty() || element_count(shape) == 0) gap = 0;
  if (gap > 0) padded[order.back()] += gap;
  const int64_t count = element_count(padded) - gap;
  Tensor result{{DType::kFloat32, shape},
                dense_strides(padded, order),
                allocate_before_guard(count * sizeof(float))};
  for (int64_t i = 0; i < count; ++i)
    result.data<float>()[i] = static_cast<float>(between(-9973, 9973)) / 9973;
  return result;
}

Tensor Random::codes(DType dtype, const Dims& shape, DimSpan order) {
  const int64_t count = element_count(shape);
  Tensor result{{dtype, shape}, dense_strides(shape, order), allocate_before_guard(count)};
  for (int64_t i = 0; i < count; ++i) result.data<uint8_t>()[i] = static_cast<uint8_t>(engine_());
  return result;
}

Tensor Random::tensor_in_any_layout(const Dims& shape) {
  const size_t rank = shape.size();
  const Dims order = among({row_major_order(rank), channels_last_order(rank), permutation(rank)});
  return tensor(shape, order, among({0, 0, 3}));
}

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit) {
  Dims index(shape.size(), 0);
  for (int64_t left = element_count(shape); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
}

float& at(const Tensor& tensor, DimSpan index) {
  index = index.last(tensor.rank());
  int64_t offset = 0;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape[axis] > 1) offset += index[axis] * tensor.strides[axis];
  }
  return tensor.data<float>()[offset];
}

Tensor tabulate(const Dims& shape, const std::function<double(const Dims&)>& element) {
  Tensor result = Tensor::empty(DType::kFloat32, shape);
  auto* next = result.data<float>();
  for_each_index(shape, [&](const Dims& index) { *next++ = static_cast<float>(element(index)); });
  return result;
}

Tensor floats(std::initializer_list<float> values, Dims shape) {
  return Tensor::of(values, shape.empty() ? Dims{std::ssize(values)} : std::move(shape));
}

testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.shape != expected.shape || actual.dtype != expected.dtype) {
    return testing::AssertionFailure()
           << dtype_name(actual.dtype) << to_string(actual.shape) << " is not "
           << dtype_name(expected.dtype) << to_string(expected.shape);
  }
  const std::vector<double> got = actual.to_doubles();
  const std::vector<double> wanted = expected.to_doubles();
  double largest = 1;
  for (const double x : wanted)
    largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
  for (size_t i = 0; i < got.size(); ++i) {
    const bool same = got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]));
    if (same || std::abs(got[i] - wanted[i]) <= tolerance * largest) continue;
    return testing::AssertionFailure() << "element " << i << " of " << to_string(actual.shape)
                                       << " is " << got[i] << ", not " << wanted[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace rush::test

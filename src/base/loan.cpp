#include "base/loan.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"

namespace rush {
namespace {

// Training changes every weight, so a few tell models apart where their identities fail to.
Digest sample_of(Bytes bytes) {
  const size_t size = std::min(bytes.size(), kCacheLine);
  return Digest::of(bytes.first(size), bytes.subspan((bytes.size() - size) / 2, size),
                    bytes.last(size));
}

}  // namespace

std::shared_ptr<std::byte> lend(Loan loan) {
  auto* first = const_cast<std::byte*>(loan.bytes.data());
  return {first, std::move(loan)};
}

const Loan* loan_of(const Tensor& tensor) { return std::get_deleter<Loan>(tensor.memory); }

Bytes extent_of(const Tensor& tensor) {
  if (tensor.count() == 0) return {tensor.data(), 0};
  int64_t lowest = 0;
  int64_t highest = 0;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t reach = (tensor.shape[axis] - 1) * tensor.strides[axis];
    (reach < 0 ? lowest : highest) += reach;
  }
  const auto size = static_cast<int64_t>(dtype_size(tensor.dtype));
  return {tensor.data() + lowest * size, static_cast<size_t>((highest - lowest + 1) * size)};
}

Tensor moved_to(const Tensor& tensor, const std::shared_ptr<std::byte>& extent) {
  const ptrdiff_t first = tensor.data() - extent_of(tensor).data();
  return {tensor.type(), tensor.strides, {extent, extent.get() + first}};
}

void copy_extent(const Tensor& tensor, std::byte* target) {
  const Loan* loan = loan_of(tensor);
  copy_out(loan != nullptr && loan->file ? &*loan->file : nullptr, extent_of(tensor), target);
}

Tensor owned(const Tensor& tensor) {
  if (loan_of(tensor) == nullptr) return tensor;
  const std::shared_ptr<std::byte> memory = allocate_briefly(extent_of(tensor).size());
  copy_extent(tensor, memory.get());
  return moved_to(tensor, memory);
}

Digest digest_of(const Tensor& tensor) {
  const Loan* loan = loan_of(tensor);
  const Digest elements =
      loan != nullptr && loan->identity
          ? Digest::of(*loan->identity, tensor.data() - loan->bytes.data(), sample_of(loan->bytes))
          : Digest::of_bytes(extent_of(tensor));
  return Digest::of(elements, tensor.dtype, DimSpan(tensor.shape), DimSpan(tensor.strides));
}

}  // namespace rush

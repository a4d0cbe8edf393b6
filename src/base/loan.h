#pragma once

// While a model loads, its large weights are not copied out of its file: their tensors borrow the
// bytes. Those may lie at any alignment, so only code that asks `loan_of` may read such a tensor,
// and none outlives the load.

#include <memory>
#include <optional>

#include "base/digest.h"
#include "base/mapped_file.h"
#include "base/tensor.h"

namespace rush {

struct Loan {
  Bytes bytes;
  std::optional<MappedFile> file;  // none for the caller's own memory
  // Stands for the bytes without their being read.
  std::optional<Digest> identity;

  void release_pages() const {
    if (file) file->release(bytes);
  }
  // Ends it, as the deleter of the memory that is lent.
  void operator()(std::byte* /*first*/) const { release_pages(); }
};

std::shared_ptr<std::byte> lend(Loan loan);
// Null for a tensor that owns its memory. Views share their source's loan.
const Loan* loan_of(const Tensor& tensor);

// From the first of the bytes that a tensor's elements lie among to the last.
Bytes extent_of(const Tensor& tensor);
// The same tensor, as it lies in a copy of its extent.
Tensor moved_to(const Tensor& tensor, const std::shared_ptr<std::byte>& extent);
// Copies that extent, and lets go of a borrowed one's pages on the way.
void copy_extent(const Tensor& tensor, std::byte* target);
// The tensor itself, or a copy if it is borrowed.
Tensor owned(const Tensor& tensor);

// Stands for a tensor's elements, which are only sampled if it has a loan with an identity.
Digest digest_of(const Tensor& tensor);

}  // namespace rush

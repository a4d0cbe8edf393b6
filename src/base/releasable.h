#pragma once

// A PyTorch model's code may come back to its weights at any call, so their tensors last as long as
// it does. The pages of those that have only been packed are given back all the same, and keep
// their addresses. Whatever reads such a tensor in any other way must first `retain` it.

#include <functional>
#include <memory>

#include "base/tensor.h"

namespace rush {

// All owners of that memory must be made from the result.
std::shared_ptr<std::byte> make_releasable(std::shared_ptr<std::byte> memory);

// Whether it is large, has the axes of a layer's weights, and leaves no gaps between its elements.
bool is_worth_releasing(const Tensor& tensor);

// Makes all of a tensor's memory readable, for good. It does nothing to memory of another kind.
void retain(const Tensor& tensor);

// Makes a tensor readable, and returns whether it may be released once it has been read.
bool claim_for_release(const Tensor& tensor);
// `rebuild` writes its elements again. It must not own the memory.
void release(const Tensor& claimed, std::function<void()> rebuild);

// Of all the memory that a tensor lies in.
size_t released_bytes(const Tensor& tensor);

}  // namespace rush

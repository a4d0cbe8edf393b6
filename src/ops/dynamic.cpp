#include "ops/dynamic.h"

namespace rush::ops {
namespace {

template <class T>
const T& content(const Value& value, size_t index, std::string_view wanted) {
  const T* found = value.as<T>();
  if (found == nullptr) {
    fail(ErrorKind::kBadInput, "its input number {} is {}, but must be {}.", index + 1,
         value.kind_name(), wanted);
  }
  return *found;
}

}  // namespace

const Tensor& Invocation::tensor(size_t index) const {
  return content<Tensor>(*inputs[index], index, "a tensor");
}

Tensor Invocation::dense(size_t index) const {
  const Tensor& given = tensor(index);
  return given.dense() ? given : given.clone();
}

const std::vector<ValuePtr>& Invocation::sequence(size_t index) const {
  return content<List>(*inputs[index], index, "a sequence").items;
}

}  // namespace rush::ops

#pragma once

// Keys are strings of bytes that are equal only if what they describe is.

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/tensor.h"
#include "formats/torch/record/tensor_object.h"

namespace rush::torch {

template <class T>
  requires std::is_scalar_v<T>
void append(std::string& key, T scalar) {
  key.append(reinterpret_cast<const char*>(&scalar),
             sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}
void append(std::string& key, std::string_view text);
void append(std::string& key, const Dims& numbers);
void append(std::string& key, const Geometry& geometry);

// A tensor by its elements, or by where they are.
void append_elements(std::string& key, const Tensor& tensor);
void append_address(std::string& key, const Tensor& tensor);
// Larger constants that derive from weights go by address.
inline constexpr int64_t kSmallCount = 4096;

void append_names(std::string& key, const std::vector<std::string>& names);
// A number, a string, None or a device, without its type.
void append_leaf(std::string& key, const IValue& value);
// An argument of an operation. `add_tensor` is to say what matters of a tensor's elements.
void append_argument(std::string& key, const IValue& value,
                     const std::function<void(const TensorObject&)>& add_tensor);

}  // namespace rush::torch

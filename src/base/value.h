#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/tensor.h"

namespace rush {

struct Value;
using ValuePtr = std::shared_ptr<const Value>;

struct List {
  std::vector<ValuePtr> items;
};
struct Tuple {
  std::vector<ValuePtr> items;
  std::vector<std::string> names;  // of a named tuple's fields
};
struct Dict {
  std::vector<ValuePtr> keys;
  std::vector<ValuePtr> items;
};

// What a caller hands to a model or gets back. The alternatives are in the C ABI's order.
struct Value {
  std::variant<std::monostate, Tensor, bool, int64_t, double, std::string, List, Tuple, Dict> data;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&data);
  }
  // "a tensor", "a list", ...
  std::string_view kind_name() const {
    constexpr std::string_view kNames[] = {"None",     "a tensor", "a bool",  "an int", "a float",
                                           "a string", "a list",   "a tuple", "a dict"};
    return kNames[data.index()];
  }
};

template <class T>
ValuePtr make_value(T content) {
  return std::make_shared<const Value>(Value{std::move(content)});
}

}  // namespace rush

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/value.h"

namespace rush::tools {

// Builds a dict. Reports are dicts so that they can gain keys, and need no struct in any binding.
class Report {
 public:
  template <class T>
  Report& add(const char* key, const T& item) {
    dict_.keys.push_back(value_of(key));
    dict_.items.push_back(value_of(item));
    return *this;
  }
  ValuePtr value() const { return make_value(dict_); }

 private:
  template <class T>
  static ValuePtr value_of(const T& item) {
    if constexpr (std::is_same_v<T, Report>) {
      return item.value();
    } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
      return make_value(item);
    } else if constexpr (std::is_integral_v<T>) {
      return make_value(static_cast<int64_t>(item));
    } else {
      return make_value(std::string(item));
    }
  }
  template <class T>
  static ValuePtr value_of(const std::optional<T>& item) {
    return item ? value_of(*item) : make_value(std::monostate());
  }
  template <class T>
  static ValuePtr value_of(const std::vector<T>& items) {
    List list;
    for (const T& item : items) list.items.push_back(value_of(item));
    return make_value(std::move(list));
  }

  Dict dict_;
};

}  // namespace rush::tools

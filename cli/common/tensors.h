#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

// A port or a tensor, described without borrowing.
struct Signature {
  std::string name;
  rush_dtype dtype = RUSH_DTYPE_UNKNOWN;
  bool has_shape = true;
  std::vector<int64_t> shape;          // -1 where a dimension is free
  std::vector<std::string> dim_names;  // one for each dimension; "" where there is none
};
Signature signature_of(const Port& port);
Signature signature_of(std::string_view name, const Value& tensor);

// "[1,3,height,width]"
std::string format_shape(const Signature& signature);
// "float32 [1,3,height,width]"
std::string format_type(const Signature& signature);
// "\"a\", \"b\""
std::string format_names(std::span<const Port> ports);

bool is_floating(rush_dtype dtype);

// A dense tensor's elements as numbers, whatever their type. It borrows from the value.
class Numbers {
 public:
  explicit Numbers(const Value& tensor);

  size_t size() const { return size_; }
  double operator[](size_t index) const;

 private:
  const void* data_;
  rush_dtype dtype_;
  size_t size_;
};

// The extremes and the mean are of the finite values, and NaN where there is none.
struct Statistics {
  double min = 0;
  double max = 0;
  double mean = 0;
  size_t finite = 0;
  size_t nan = 0;
  size_t infinite = 0;
};
Statistics measure(const Numbers& numbers, size_t count);

}  // namespace rushlight::cli

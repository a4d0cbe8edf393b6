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
  bool sequence = false;               // of such tensors
  bool optional = false;
  std::string type{};  // see rush_port  NOLINT(readability-redundant-member-init)
  bool has_default = false;
  bool traced = false;  // the dtype and shape are only those that the model was traced with
  // A shape that is known to work, where the model declares one with free dimensions.
  std::vector<int64_t> example{};  // NOLINT(readability-redundant-member-init)

  bool is_tensor() const { return !sequence && !optional && type.empty(); }
  bool is_needed() const { return !optional && !has_default; }
};
Signature signature_of(const Port& port);
Signature signature_of(std::string_view name, const Value& tensor);

struct NamedTensor {
  std::string name;
  Value tensor;
};
// All that a value holds, as tensors: "name.0", "name.key" or "name.field" for the items of a
// container, and nothing for None. A number or a string has no axes, and a list of numbers has one.
std::vector<NamedTensor> tensors_of(std::string_view name, const Value& value);

// "[1,3,height,width]"; empty for what has a `type`.
std::string format_shape(const Signature& signature);
// "float32", "optional sequence of float32", "Dict[str, int]"
std::string format_kind(const Signature& signature);
// "float32 [1,3,height,width]"
std::string format_type(const Signature& signature);
// "\"a\", \"b\""
std::string format_names(std::span<const Port> ports);

bool is_floating(rush_dtype dtype);
// The type itself if NumPy's files can hold it, and otherwise one of theirs that holds its values.
rush_dtype storable_type(rush_dtype dtype);

// A dense tensor's elements as numbers, whatever their type. Fails for strings.
class Numbers {
 public:
  explicit Numbers(const Value& tensor);

  size_t size() const { return size_; }
  double operator[](size_t index) const {
    return single_ ? static_cast<const float*>(data_)[index]
                   : static_cast<const double*>(data_)[index];
  }

 private:
  Value tensor_;
  const void* data_;
  bool single_;  // float32 rather than float64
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

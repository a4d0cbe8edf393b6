#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/torch/record/recorder.h"

namespace rush::torch {

struct Overloads;

// All the rows of one name. Finding it is the slow part, so a program does that once for each call
// in its code.
class Operator {
 public:
  // "aten::add_", "prim::dtype"; without an overload's name.
  explicit Operator(std::string_view name);

  const std::string& name() const { return name_; }
  bool exists() const { return overloads_ != nullptr; }
  // Built-in rows are those on numbers, strings and containers.
  bool has_builtin_rows() const;
  bool has_tensor_rows() const;
  // Whether any of its rows has one of that name.
  bool has_parameter(std::string_view name) const;
  // Throws kUnsupported if it does not exist, or if no row suits the arguments. A keyword may name
  // any parameter.
  IValue call(Recorder& r, Arguments positional, std::span<const Keyword> keywords = {}) const;

 private:
  std::string name_;
  const Overloads* overloads_ = nullptr;
};

// Every row's schema, sorted, once for each of its names, and with its namespace.
std::vector<std::string> list_schemas();

}  // namespace rush::torch

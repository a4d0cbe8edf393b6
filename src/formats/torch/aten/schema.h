#pragma once

// The schemas of call.h, read.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/torch/record/recorder.h"

namespace rush::torch {

struct SchemaParameter {
  // A bit for each alternative of IValue that it takes, and for each that its items may be.
  uint32_t kinds = 0;
  uint32_t item_kinds = 0;  // 0 unless it is a T[]
  size_t repeats = 0;       // the 2 of int[2]
  bool wants_float = false;
  bool keyword_only = false;
  std::string_view name;
  std::optional<IValue> fallback;
};

class Schema {
 public:
  // It refers to the text.
  explicit Schema(std::string_view text);

  // With their namespace.
  const std::vector<std::string>& names() const { return names_; }
  // "(Tensor self, int dim=0)"
  std::string_view signature() const { return signature_; }
  bool begins_with_tensor() const;
  bool takes_quantized() const;
  bool has_parameter(std::string_view name) const;

  // An argument for each parameter, or nothing if they do not suit. The result refers to
  // `positional` or to `made`.
  std::optional<Arguments> bind(Arguments positional, std::span<const Keyword> keywords,
                                std::vector<IValue>& made) const;

 private:
  const IValue* argument_for(size_t index, Arguments positional,
                             std::span<const Keyword> keywords) const;

  std::vector<std::string> names_;
  std::string_view signature_;
  std::vector<SchemaParameter> parameters_;
  bool variadic_ = false;
};

}  // namespace rush::torch

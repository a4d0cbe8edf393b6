#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/tensors.h"

namespace rushlight::cli {

// Literals and the names of arrays may nest this deep.
inline constexpr int kDeepestInput = 32;

// What an input takes, as far as that decides how to read a file or a literal for it. It is the
// model that checks its arguments.
struct Annotation {
  enum Kind : uint8_t { kAny, kTensor, kBool, kInt, kFloat, kString, kList, kTuple, kDict };

  Kind kind = kAny;
  // A list's items, each of a tuple's, or a dict's keys and its items.
  std::vector<Annotation> parts;
  bool optional = false;

  bool is_number() const { return kind == kBool || kind == kInt || kind == kFloat; }
  bool is_container() const { return kind == kList || kind == kTuple || kind == kDict; }
  // Both are kAny where it does not say.
  const Annotation& key() const;
  const Annotation& item(size_t index) const;
};

Annotation annotation_of(const Signature& input);

}  // namespace rushlight::cli

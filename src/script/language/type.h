#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/torch/value.h"

namespace rush::script::language {

struct Class;

// An annotation. Values do not carry theirs, so it is needed only where they come from outside,
// and for isinstance.
struct Type {
  enum class Kind : uint8_t {
    kAny,
    kNone,
    kBool,
    kInt,
    kFloat,
    kNumber,
    kString,
    kDevice,
    kTensor,
    kList,
    kDict,
    kTuple,
    kAnyTuple,
    kUnion,    // Optional too
    kClass,    // `of` says which
    kForeign,  // has a name, but no source
  };

  // As Python writes it, printable, and with classes by their last names.
  std::string text() const;
  // Exactly, as isinstance has it. An empty list or dict is one of any type.
  bool admits(const torch::IValue& value) const;

  // The T of an Optional[T], or null.
  const Type* optional_of() const;
  // Those of a tuple, named or not, or null.
  const std::vector<Type>* tuple_items() const;

  Kind kind = Kind::kAny;
  std::vector<Type> parts;
  const Class* of = nullptr;
  std::string name;
};

// Nothing, unless it is a type without parts such as "int".
std::optional<Type> basic_type(std::string_view name);

}  // namespace rush::script::language

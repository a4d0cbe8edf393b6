#pragma once

// Compiled code. An instruction gathers its operands from a frame's slots, acts on them, and puts
// what comes of that into its targets.

#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "script/language/type.h"

namespace rush::script::language {

struct Function;
struct NamedOperator;

using Slot = uint32_t;
// The target of a value that is never read.
inline constexpr Slot kNoSlot = std::numeric_limits<Slot>::max();

struct Operand {
  enum class From : uint8_t { kSlot, kSlotForLastTime, kLiteral };

  From from;
  uint32_t index;
};

namespace action {

// Each operand goes to its own target.
struct Assign {};
// Each item of the operand does.
struct Unpack {};
// From a loop's count of trips so far and its limit: whether there is another, and the next count.
struct CountTrip {};

// The rest of these have one target at most.
struct MakeList {};
struct MakeDict {};
struct MakeTuple {
  const Class* named = nullptr;
};
struct MakeObject {
  const Class* of;
};
struct MakeEnumMember {
  const Class* of;
  size_t member;
};
struct LoadConstant {
  size_t index;
};
struct GetAttribute {
  std::string name;
};
struct SetAttribute {
  std::string name;
};
struct CallOperator {
  const NamedOperator* callee;
  std::vector<std::string> keywords;  // of the last operands
};
struct CallFunction {
  const Function* callee;
};
struct CallMethod {
  std::string name;
};
struct IsInstance {
  Type type;
};
// Passes its operand on, if it has this type.
struct Expect {
  Type type;
};

struct Jump {
  size_t to = 0;
};
// Goes on if its operand is true.
struct Branch {
  size_t otherwise = 0;
  // What only the other way has a use for.
  std::vector<Slot> dead_if_true;
  std::vector<Slot> dead_if_false;
};
struct Return {};
struct Fail {
  ErrorKind kind;
  std::string message;
};

}  // namespace action

using Action =
    std::variant<action::Assign, action::Unpack, action::CountTrip, action::MakeList,
                 action::MakeDict, action::MakeTuple, action::MakeObject, action::MakeEnumMember,
                 action::LoadConstant, action::GetAttribute, action::SetAttribute,
                 action::CallOperator, action::CallFunction, action::CallMethod, action::IsInstance,
                 action::Expect, action::Jump, action::Branch, action::Return, action::Fail>;

struct Instruction {
  Action action;
  std::vector<Operand> operands;
  std::vector<Slot> targets;
  uint32_t offset;  // in the source
};

}  // namespace rush::script::language

#include "ops/optionals.h"

namespace rush::ops {
namespace {

bool holds_something(const Value& value) { return value.as<std::monostate>() == nullptr; }

}  // namespace

std::vector<ValueType> EmptyOptional::result_types(std::span<const ValueType> /*inputs*/) const {
  return {{content.dtype, content.sequence, /*optional=*/true}};
}

std::vector<ValuePtr> EmptyOptional::run(const Invocation& /*call*/) const {
  return {make_value(std::monostate())};
}

std::vector<ValueType> MakeOptional::result_types(std::span<const ValueType> inputs) const {
  return {{inputs[0].dtype, inputs[0].sequence, /*optional=*/true}};
}

std::vector<ValueType> HasContent::result_types(std::span<const ValueType> /*inputs*/) const {
  return {{DType::kBool}};
}

std::vector<ValuePtr> HasContent::run(const Invocation& call) const {
  Tensor answer = Tensor::empty(DType::kBool, {});
  *answer.data<uint8_t>() = holds_something(*call.inputs[0]) ? 1 : 0;
  return {make_value(std::move(answer))};
}

std::vector<ValueType> OptionalContent::result_types(std::span<const ValueType> inputs) const {
  return {{inputs[0].dtype, inputs[0].sequence}};
}

std::vector<ValuePtr> OptionalContent::run(const Invocation& call) const {
  if (!holds_something(*call.inputs[0]))
    fail(ErrorKind::kBadInput,
         "it needs what an optional holds, but that is empty. Give it a value.");
  return {call.inputs[0]};
}

}  // namespace rush::ops

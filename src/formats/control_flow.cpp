#include "formats/control_flow.h"

#include "ops/control.h"
#include "ops/optionals.h"

namespace rush::formats {
namespace {

void require_type(const ValueType& type, const ValueType& wanted, std::string_view what) {
  if (type == wanted || type.dtype == DType::kUnknown || wanted.dtype == DType::kUnknown) return;
  fail(ErrorKind::kDamaged, "{} is {}, but must be {}.", what, type.describe(), wanted.describe());
}

ValueId optional_if(bool wanted, Composer& composer, ValueId value) {
  return wanted && !composer.type(value).optional ? composer.add<ops::MakeOptional>({value})
                                                  : value;
}

}  // namespace

std::vector<ValueId> add_if(Composer& composer, ValueId condition, Block yes, Block no) {
  require_type(composer.type(condition), {DType::kBool}, "its condition");
  if (yes.results.size() != no.results.size()) {
    fail(ErrorKind::kDamaged, "its branches give {} and {} results.", yes.results.size(),
         no.results.size());
  }
  Composer in_yes = composer.within(yes);
  Composer in_no = composer.within(no);
  std::vector<ValueId> outputs;
  for (size_t i = 0; i < yes.results.size(); ++i) {
    ValueId& first = yes.results[i];
    ValueId& second = no.results[i];
    first = optional_if(composer.type(second).optional, in_yes, first);
    second = optional_if(composer.type(first).optional, in_no, second);
    require_type(composer.type(second), composer.type(first),
                 fmt::format("its second branch's result number {}", i + 1));
    outputs.push_back(composer.graph().add_value(composer.type(first)));
  }
  Node node{.operation = std::make_unique<ops::If>(), .inputs = {condition}, .outputs = outputs};
  node.blocks.push_back(std::move(yes));
  node.blocks.push_back(std::move(no));
  composer.add_node(std::move(node));
  return outputs;
}

LoopBuilder::LoopBuilder(Composer& outer, ValueId trips, ValueId condition)
    : outer_(outer), inputs_{trips, condition}, body_(outer.within(block_)) {
  if (trips != kAbsent) require_type(outer.type(trips), {DType::kInt64}, "its count of trips");
  if (condition != kAbsent) require_type(outer.type(condition), {DType::kBool}, "its condition");
  block_.arguments = {outer.graph().add_value(DType::kInt64),
                      outer.graph().add_value(DType::kBool)};
}

ValueId LoopBuilder::carry(ValueId initial) {
  inputs_.push_back(initial);
  return block_.arguments.emplace_back(outer_.graph().add_value(outer_.type(initial)));
}

std::vector<ValueId> LoopBuilder::finish(ValueId next_condition, std::vector<ValueId> results) && {
  const size_t carried = inputs_.size() - ops::Loop::kFirstCarried;
  if (results.size() < carried)
    fail(ErrorKind::kDamaged, "it carries {} values, but its body gives {}.", carried,
         results.size());
  require_type(outer_.type(next_condition), {DType::kBool}, "its body's condition");
  std::vector<ValueId> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    ValueType type = i < carried ? outer_.type(inputs_[ops::Loop::kFirstCarried + i])
                                 : ValueType{outer_.dtype(results[i])};
    results[i] = optional_if(type.optional, body_, results[i]);
    require_type(outer_.type(results[i]), type,
                 fmt::format("what its body gives for output number {}", i + 1));
    type.sequence = type.sequence || i >= carried;
    outputs.push_back(outer_.graph().add_value(type));
  }
  block_.results = std::move(results);
  block_.results.insert(block_.results.begin(), next_condition);
  Node node{
      .operation = std::make_unique<ops::Loop>(), .inputs = std::move(inputs_), .outputs = outputs};
  node.blocks.push_back(std::move(block_));
  outer_.add_node(std::move(node));
  return outputs;
}

}  // namespace rush::formats

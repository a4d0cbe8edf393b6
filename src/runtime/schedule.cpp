#include "runtime/schedule.h"

#include <algorithm>
#include <utility>

#include "ops/evaluate.h"
#include "ops/views.h"

namespace rush {
namespace {

using Call = Schedule::Call;

class CallInputs final : public ops::Inputs {
 public:
  CallInputs(const Schedule& schedule, const Call& call) : schedule_(schedule), call_(call) {}

  size_t count() const override { return call_.inputs.size(); }
  const TensorType* find(size_t index) const override { return schedule_.type_of(call_, index); }
  const Tensor* known(size_t index) const override { return schedule_.elements_of(call_, index); }

 private:
  const Schedule& schedule_;
  const Call& call_;
};

class Scheduler {
 public:
  Scheduler(const Model& model, std::span<const Tensor* const> inputs) : model_(model) {
    const Graph& graph = model.graph();
    schedule_.values.resize(graph.values.size());
    for (size_t i = 0; i < graph.values.size(); ++i) {
      const ValueInfo& value = graph.values[i];
      if (value.constant) schedule_.values[i] = {*value.constant, true};
      schedule_.values[i].tensor.dtype = value.dtype;
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      Schedule::ValueState& state = schedule_.values[graph.arguments[i]];
      state.tensor.shape = inputs[i]->shape;
      if (model.plans_by_value(i)) state = {inputs[i]->clone(), true};
    }
  }

  Schedule finish() && {
    add_block(model_.graph().body);
    drop_unread_calls();
    return std::move(schedule_);
  }

 private:
  void add_block(const Block& block) {
    for (const Node& node : block.nodes) {
      if (!node.blocks.empty()) {
        add_branch(node);
        continue;
      }
      try {
        add_call({&ops::op_of(node), node.inputs, node.outputs, &node.origin});
      } catch (Error& error) {
        error.add_place(node.origin.describe());
        throw;
      }
    }
  }

  void add_branch(const Node& node) {
    static const ops::Identity kIdentity;
    const Tensor& condition = schedule_.values[node.inputs[0]].tensor;
    if (condition.count() != 1) {
      fail(ErrorKind::kBadInput, "{}: its condition has shape {}, but must be one value.",
           node.origin.describe(), to_string(condition.shape));
    }
    const Block& branch = node.blocks[condition.to_ints()[0] != 0 ? 0 : 1];
    add_block(branch);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      add_call({&kIdentity, {&branch.results[i], 1}, {&node.outputs[i], 1}, &node.origin});
    }
  }

  void add_call(const Call& call) {
    if (try_to_fold(call)) return;
    std::vector<Dims> shapes = call.op->infer(CallInputs(schedule_, call));
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      check_shape(shapes[i]);
      schedule_.values[call.outputs[i]].tensor.shape = std::move(shapes[i]);
    }
    schedule_.calls.push_back(call);
  }

  bool try_to_fold(const Call& call) {
    std::vector<const Tensor*> inputs;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const auto* state = call.inputs[i] != kAbsent ? &schedule_.values[call.inputs[i]] : nullptr;
      if (state != nullptr && !state->known && call.op->use_of(i) != ops::Use::kShapeOnly)
        return false;
      inputs.push_back(state != nullptr ? &state->tensor : nullptr);
    }
    std::vector<Tensor> results = ops::evaluate(*call.op, inputs, model_.cpu());
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      schedule_.values[call.outputs[i]] = {std::move(results[i]), true};
    }
    return true;
  }

  // A value may have been wanted only for its shape, or by a branch that was not taken.
  void drop_unread_calls() {
    std::vector<bool> read(schedule_.values.size(), false);
    for (const ValueId result : model_.graph().body.results) read[result] = true;
    for (size_t i = schedule_.calls.size(); i-- > 0;) {
      Call& call = schedule_.calls[i];
      if (std::ranges::none_of(call.outputs, [&](ValueId v) -> bool { return read[v]; })) {
        call.op = nullptr;
        continue;
      }
      for (const ValueId input : call.inputs) {
        if (input != kAbsent) read[input] = true;
      }
    }
    std::erase_if(schedule_.calls, [](const Call& call) { return call.op == nullptr; });
  }

  const Model& model_;
  Schedule schedule_;
};

}  // namespace

const TensorType* Schedule::type_of(const Call& call, size_t input) const {
  if (input >= call.inputs.size() || call.inputs[input] == kAbsent) return nullptr;
  return &values[call.inputs[input]].tensor;
}

const Tensor* Schedule::elements_of(const Call& call, size_t input) const {
  if (type_of(call, input) == nullptr || !values[call.inputs[input]].known) return nullptr;
  return &values[call.inputs[input]].tensor;
}

Schedule make_schedule(const Model& model, std::span<const Tensor* const> inputs) {
  return Scheduler(model, inputs).finish();
}

}  // namespace rush

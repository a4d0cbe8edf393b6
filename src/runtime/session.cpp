#include "runtime/session.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/memory.h"
#include "runtime/bindings.h"

namespace rush {
namespace {

std::string describe_inputs(const Graph& graph, std::span<const Tensor* const> inputs) {
  std::string text;
  for (size_t i = 0; i < inputs.size(); ++i) {
    text += fmt::format("{}{} {}", i > 0 ? ", " : "", quote(graph.inputs[i].name),
                        to_string(inputs[i]->shape));
  }
  return text;
}

uint64_t now_ns() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
}

}  // namespace

Session::Session(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      plans_(*model_),
      bound_inputs_(model_->graph().inputs.size()),
      bound_outputs_(model_->graph().outputs.size()),
      own_outputs_(bound_outputs_.size()),
      inputs_(bound_inputs_.size()),
      outputs_(bound_outputs_.size()) {
  results_.reserve(outputs_.size());
}

void Session::bind_input(std::string_view name, ValuePtr value) {
  const std::vector<Port>& ports = model_->graph().inputs;
  const size_t index = find_port(ports, name, "input");
  bound_inputs_[index] = value ? checked_input(ports[index], std::move(value)) : nullptr;
}

void Session::bind_output(std::string_view name, ValuePtr value) {
  const std::vector<Port>& ports = model_->graph().outputs;
  const size_t index = find_port(ports, name, "output");
  if (value == bound_outputs_[index]) return;
  if (value) check_output(ports[index], *value);
  // The caller may free a tensor once it is unbound.
  if (!results_.empty() && results_[index] == bound_outputs_[index]) results_[index] = nullptr;
  bound_outputs_[index] = std::move(value);
}

void Session::prepare() { find_plan(bound_inputs_, bound_outputs_); }

void Session::run() {
  results_.clear();
  execute(bound_inputs_, bound_outputs_);
  for (size_t i = 0; i < outputs_.size(); ++i)
    results_.push_back(bound_outputs_[i] ? bound_outputs_[i] : own_outputs_[i]);
}

ValuePtr Session::output(size_t index) const {
  if (index >= outputs_.size()) {
    fail(ErrorKind::kBadInput, "there is no output {}; the model has {}.", index, outputs_.size());
  }
  if (results_.empty() || !results_[index]) {
    fail(ErrorKind::kBadInput, "there is no result yet. Run the session first.");
  }
  return results_[index];
}

const Plan& Session::plan() const {
  if (plan_ == nullptr)
    fail(ErrorKind::kBadInput, "there is no plan yet. Prepare or run the session first.");
  return *plan_;
}

ValuePtr Session::call(std::string_view method, std::span<const ValuePtr> arguments,
                       const Dict& keywords) {
  const std::vector<Port>& ports = model_->graph().inputs;
  if (method != "forward") {
    fail(ErrorKind::kBadInput, "the model has no method {}. Its only one is \"forward\".",
         quote(method));
  }
  if (arguments.size() > ports.size()) {
    fail(ErrorKind::kBadInput, "{} arguments were given, but the model takes {}: {}.",
         arguments.size(), ports.size(), list_ports(ports));
  }
  std::vector<ValuePtr> inputs(ports.size());
  for (size_t i = 0; i < arguments.size(); ++i) inputs[i] = checked_input(ports[i], arguments[i]);
  for (size_t i = 0; i < keywords.keys.size(); ++i) {
    const auto* name = keywords.keys[i]->as<std::string>();
    if (name == nullptr) {
      fail(ErrorKind::kBadInput, "a keyword is {}, but must be a string.",
           keywords.keys[i]->kind_name());
    }
    const size_t index = find_port(ports, *name, "input");
    if (inputs[index])
      fail(ErrorKind::kBadInput, "input {} was given twice. Give it once.", quote(*name));
    inputs[index] = checked_input(ports[index], keywords.items[i]);
  }
  execute(inputs, std::vector<ValuePtr>(outputs_.size()));
  return own_outputs_.size() == 1 ? own_outputs_[0] : make_value(Tuple{own_outputs_});
}

void Session::find_plan(std::span<const ValuePtr> inputs, std::span<const ValuePtr> outputs) {
  const Graph& graph = model_->graph();
  plan_ = nullptr;
  timings_.clear();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) {
      fail(ErrorKind::kBadInput, "input {} is missing. Give all of the model's inputs: {}.",
           quote(graph.inputs[i].name), list_ports(graph.inputs));
    }
    inputs_[i] = inputs[i]->as<Tensor>();
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs_[i] = outputs[i] ? outputs[i]->as<Tensor>() : nullptr;
  try {
    plan_ = &plans_.find_or_make(inputs_, outputs_);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::kBadInput) {
      error.add_advice(
          fmt::format("The inputs were {}. Try sizes like those the model was exported with.",
                      describe_inputs(graph, inputs_)));
    }
    throw;
  }
}

void Session::check_bound_output(size_t index) const {
  const Graph& graph = model_->graph();
  const Tensor& bound = *outputs_[index];
  if (bound.shape != plan_->outputs[index].shape) {
    fail(ErrorKind::kBadInput,
         "output {} is bound to a tensor of shape {}, but these inputs give {}. Bind one of that "
         "shape.",
         quote(graph.outputs[index].name), to_string(bound.shape),
         to_string(plan_->outputs[index].shape));
  }
  const auto check_apart = [&](const Tensor* other, const Port& port) {
    if (other == nullptr || !may_overlap(bound, *other)) return;
    fail(ErrorKind::kBadInput,
         "output {} lies within the addresses of {}. Give it memory of its own.",
         quote(graph.outputs[index].name), quote(port.name));
  };
  for (size_t i = 0; i < inputs_.size(); ++i) check_apart(inputs_[i], graph.inputs[i]);
  for (size_t i = 0; i < index; ++i) check_apart(outputs_[i], graph.outputs[i]);
}

// The previous result's memory serves again only if the caller has let go of it.
void Session::provide_result(size_t index) {
  ValuePtr& own = own_outputs_[index];
  const TensorType& type = plan_->outputs[index];
  if (own.use_count() == 1 && type == own->as<Tensor>()->type()) {
    // Orders this run after the last reads of whichever thread let go.
    static_cast<void>(ValuePtr(own));
  } else {
    own = nullptr;
    own = make_value(Tensor::empty(type.dtype, type.shape));
  }
  outputs_[index] = own->as<Tensor>();
}

void Session::provide_memory() {
  const size_t needed = working_bytes(*plan_, *model_);
  if (memory_ && needed <= memory_bytes_ && memory_bytes_ <= plans_.most_working_bytes()) return;
  memory_ = nullptr;
  memory_ = allocate(needed);
  memory_bytes_ = needed;
}

void Session::execute(std::span<const ValuePtr> inputs, std::span<const ValuePtr> outputs) {
  find_plan(inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) check_bound_output(i);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) provide_result(i);
  }
  provide_memory();
  buffers_.clear();
  for (const Buffer& buffer : plan_->buffers) {
    switch (buffer.kind) {
      case Buffer::Kind::kArena:
        buffers_.push_back(memory_.get() + buffer.place);
        break;
      case Buffer::Kind::kInput:
        buffers_.push_back(inputs_[buffer.place]->data());
        break;
      case Buffer::Kind::kOutput:
        buffers_.push_back(outputs_[buffer.place]->data());
        break;
      case Buffer::Kind::kConstant:
        buffers_.push_back(plan_->constants[buffer.place].data());
        break;
    }
  }
  run_steps();
}

void Session::run_steps() {
  const Team team(&model_->pool(), memory_.get() + plan_->arena_bytes, plan_->scratch_bytes);
  const Frame frame(buffers_, team);
  if (profiling_) timings_.reserve(plan_->steps.size());
  const uint64_t origin = profiling_ ? now_ns() : 0;
  uint64_t start = 0;
  for (const Plan::Entry& entry : plan_->steps) {
    try {
      entry.step.run(frame);
    } catch (Error& error) {
      error.add_place(entry.origin->describe());
      throw;
    }
    if (!profiling_) continue;
    const uint64_t end = now_ns() - origin;
    timings_.push_back({start, end - start});
    start = end;
  }
}

}  // namespace rush

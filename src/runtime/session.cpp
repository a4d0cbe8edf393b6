#include "runtime/session.h"

#include <algorithm>
#include <utility>

#include "ops/movement.h"
#include "runtime/bindings.h"

namespace rush {
namespace {

// Selections of outputs whose plans are kept.
constexpr size_t kMostExecutors = 4;

// Null unless the output is the input with more appended.
std::unique_ptr<GrowingCache> cache_for(const Graph& graph, size_t output, size_t input) {
  const ValueId result = graph.body.results[output];
  if (graph.values[result].dtype == DType::kString) return nullptr;
  for (const Node& node : graph.body.nodes) {
    if (node.outputs.size() != 1 || node.outputs[0] != result) continue;
    const auto* concat = node.as<ops::Concat>();
    if (concat != nullptr && node.inputs[0] == graph.arguments[input])
      return std::make_unique<GrowingCache>(concat->axis);
  }
  return nullptr;
}

[[noreturn]] void fail_bound_and_fed_back(const Port& port) {
  fail(ErrorKind::kBadInput,
       "output {} cannot be both bound and fed back. Read it after the run instead.",
       quote(port.name));
}

// An optional input that is not given is empty.
ValuePtr unbound(const Port& port) {
  return port.optional ? make_value(std::monostate{}) : nullptr;
}

}  // namespace

Session::Session(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      outlets_(model_->graph().outputs.size()),
      feedback_(outlets_.size()),
      selected_(outlets_.size(), true),
      wanted_(selected_),
      repetitions_(model_->graph().values.size(), 0),
      types_(outlets_.size()),
      results_(outlets_.size()) {
  for (const Port& port : model_->graph().inputs) inputs_.push_back(unbound(port));
}

void Session::bind_input(std::string_view name, ValuePtr value) {
  const size_t index = model_->input_names().find(name);
  const Port& port = model_->graph().inputs[index];
  inputs_[index] = value ? checked_input(port, std::move(value)) : unbound(port);
}

void Session::bind_output(std::string_view name, ValuePtr value) {
  const size_t index = model_->output_names().find(name);
  const Port& port = model_->graph().outputs[index];
  ValuePtr& bound = outlets_[index].bound;
  if (value == bound) return;
  if (value && feedback_[index]) fail_bound_and_fed_back(port);
  if (value) check_output(port, *value);
  // The caller may free a tensor once it is unbound.
  if (results_[index] == bound) results_[index] = nullptr;
  bound = std::move(value);
}

void Session::feed_back(std::string_view output, std::optional<std::string_view> input) {
  const Graph& graph = model_->graph();
  const size_t from = model_->output_names().find(output);
  std::optional<Feedback> feedback;
  if (input) {
    const size_t to = model_->input_names().find(*input);
    if (outlets_[from].bound) fail_bound_and_fed_back(graph.outputs[from]);
    check_feedback(graph.outputs[from], graph.inputs[to]);
    for (size_t other = 0; other < feedback_.size(); ++other) {
      if (other == from || !feedback_[other] || feedback_[other]->input != to) continue;
      fail(ErrorKind::kBadInput, "input {} is already fed by output {}. End that first.",
           quote(*input), quote(graph.outputs[other].name));
    }
    feedback = {to, cache_for(graph, from, to)};
  }
  outlets_[from].cache = feedback ? feedback->cache.get() : nullptr;
  feedback_[from] = std::move(feedback);
  update_wanted();
}

void Session::select_outputs(std::optional<std::span<const std::string_view>> names) {
  // Looked up first, so that a wrong name changes nothing.
  for (const std::string_view name : names.value_or(std::span<const std::string_view>()))
    model_->output_names().find(name);
  selected_.assign(selected_.size(), !names);
  if (names) {
    for (const std::string_view name : *names) selected_[model_->output_names().find(name)] = true;
  }
  update_wanted();
}

void Session::update_wanted() {
  for (size_t i = 0; i < wanted_.size(); ++i) wanted_[i] = selected_[i] || feedback_[i];
}

void Session::set_observer(Observer observer) {
  planned_ = false;
  executors_.clear();
  observer_ = std::move(observer);
}

// The run that follows is to draw the same random numbers, since shapes may depend on them.
void Session::prepare() {
  const std::vector<uint64_t> before = repetitions_;
  execute_bound({});
  std::ranges::copy(before, repetitions_.begin());
}

void Session::run() {
  has_results_ = false;
  std::ranges::fill(results_, nullptr);
  for (size_t i = 0; i < outlets_.size(); ++i) {
    if (outlets_[i].bound && wanted_[i]) check_apart(i);
  }
  execute_bound(results_);
  const Graph& graph = model_->graph();
  // All are checked before any is bound, so that a failure leaves the state whole.
  for (size_t i = 0; i < feedback_.size(); ++i) {
    if (feedback_[i]) checked_input(graph.inputs[feedback_[i]->input], results_[i]);
  }
  for (size_t i = 0; i < feedback_.size(); ++i) {
    if (feedback_[i]) inputs_[feedback_[i]->input] = results_[i];
  }
  has_results_ = true;
}

ValuePtr Session::output(size_t index) const {
  if (index >= results_.size()) {
    fail(ErrorKind::kBadInput, "there is no output {}; the model has {}.", index, results_.size());
  }
  if (has_results_ && results_[index]) return results_[index];
  if (!wanted_[index]) {
    fail(ErrorKind::kBadInput, "output {} is not selected. Select it, and run the session again.",
         quote(model_->graph().outputs[index].name));
  }
  fail(ErrorKind::kBadInput, "there is no result yet. Run the session first.");
}

const Trace& Session::trace() const {
  if (!planned_)
    fail(ErrorKind::kBadInput, "there is no plan yet. Prepare or run the session first.");
  return trace_;
}

const TensorType& Session::output_type(size_t index) const {
  trace();
  if (index >= types_.size())
    fail(ErrorKind::kBadInput, "there is no output {}; there are {}.", index, types_.size());
  if (!executors_.front().selected()[index]) {
    fail(ErrorKind::kBadInput, "output {} was not selected, so its shape is not known.",
         quote(model_->graph().outputs[index].name));
  }
  return types_[index];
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
    const size_t index = model_->input_names().find(*name);
    if (inputs[index])
      fail(ErrorKind::kBadInput, "input {} was given twice. Give it once.", quote(*name));
    inputs[index] = checked_input(ports[index], keywords.items[i]);
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!inputs[i]) inputs[i] = unbound(ports[i]);
  }
  std::vector<ValuePtr> results(outlets_.size());
  execute(executor_for(std::vector<bool>(results.size(), true)), inputs, {}, results);
  return results.size() == 1 ? results[0] : make_value(Tuple{std::move(results)});
}

Executor& Session::executor_for(const std::vector<bool>& wanted) {
  planned_ = false;
  const auto found = std::ranges::find(executors_, wanted, &Executor::selected);
  if (found != executors_.end()) {
    executors_.splice(executors_.begin(), executors_, found);
  } else {
    executors_.emplace_front(*model_, wanted, observer_ ? &observer_ : nullptr, repetitions_);
    if (executors_.size() > kMostExecutors) executors_.pop_back();
  }
  return executors_.front();
}

void Session::check_apart(size_t output) const {
  const Graph& graph = model_->graph();
  const Tensor& bound = *outlets_[output].bound->as<Tensor>();
  const auto check = [&](const ValuePtr& other, const Port& port) {
    if (!other || !may_overlap(bound, *other)) return;
    fail(ErrorKind::kBadInput,
         "output {} lies within the addresses of {}. Give it memory of its own.",
         quote(graph.outputs[output].name), quote(port.name));
  };
  for (size_t i = 0; i < inputs_.size(); ++i) check(inputs_[i], graph.inputs[i]);
  for (size_t i = 0; i < output; ++i) check(outlets_[i].bound, graph.outputs[i]);
}

void Session::execute_bound(std::span<ValuePtr> results) {
  for (const std::optional<Feedback>& feedback : feedback_) {
    if (feedback && feedback->cache && inputs_[feedback->input])
      feedback->cache->begin(inputs_[feedback->input]);
  }
  execute(executor_for(wanted_), inputs_, outlets_, results);
}

void Session::execute(Executor& executor, std::span<const ValuePtr> inputs,
                      std::span<const Outlet> outlets, std::span<ValuePtr> results) {
  const std::vector<Port>& ports = model_->graph().inputs;
  const bool all = std::ranges::count(executor.selected(), false) == 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] || !(all || executor.reads_input(i))) continue;
    fail(ErrorKind::kBadInput, "input {} is missing. Give {} of the model's inputs: {}.",
         quote(ports[i].name), all ? "all" : "each that the selected outputs need,",
         list_ports(ports));
  }
  executor.run({inputs, outlets, types_, results, workspace_, trace_, profiling_});
  planned_ = true;
  size_t most_needed = 0;
  for (const Executor& kept : executors_)
    most_needed = std::max(most_needed, kept.most_working_bytes());
  workspace_.trim(most_needed);
}

}  // namespace rush

#include "tools/trial.h"

#include <utility>

namespace rush::tools {
namespace {

struct SeenEnough : std::exception {};

}  // namespace

Trial::Trial(std::shared_ptr<const Model> model, const Dict& inputs, Session::Setup setup)
    : model_(std::move(model)), lineage_(graph()), setup_(std::move(setup)) {
  for (size_t i = 0; i < inputs.keys.size(); ++i) {
    const auto* name = inputs.keys[i]->as<std::string>();
    if (name == nullptr) {
      fail(ErrorKind::kBadInput, "an input's name is {}. Give a string.",
           inputs.keys[i]->kind_name());
    }
    inputs_[*name] = inputs.items[i];
  }
}

bool Trial::watch(const Watcher& watcher) const {
  std::vector<uint64_t> repetitions(graph().values.size());
  try {
    run([&](ValueId id, const Origin& /*origin*/, const Value& value) {
      if (!graph().values[id].name.empty() && !watcher({id, repetitions[id]++}, value))
        throw SeenEnough();
    });
  } catch (const SeenEnough&) {
    return false;
  }
  return true;
}

Finding Trial::finding(Finding::Kind kind, Occurrence where, Comparison comparison) const {
  const Origin* origin = lineage_.origin(where.value);
  return {std::move(comparison), kind, graph().values[where.value].name,
          origin != nullptr ? *origin : Origin{}, where.repetition};
}

std::vector<ValuePtr> Trial::run(const Observer& observer) const {
  Session session(model_, setup_);
  for (const auto& [name, value] : inputs_) session.bind_input(name, value);
  session.set_observer(observer);
  session.run();
  std::vector<ValuePtr> outputs(graph().outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = session.output(i);
  return outputs;
}

}  // namespace rush::tools

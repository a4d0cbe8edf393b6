#include "script/model.h"

#include <algorithm>
#include <utility>

#include "base/releasable.h"
#include "formats/torch/record/derived_weights.h"
#include "script/deep_copy.h"
#include "script/script_runner.h"

namespace rush::script {
namespace {

// Enough for half-precision weights that are widened, and then normalised.
size_t derived_budget(size_t weight_bytes) { return (size_t{64} << 20U) + 4 * weight_bytes; }

std::vector<Tensor> list_weights(const torch::IValue& root) {
  const std::unordered_set<const void*> none;
  DeepCopy walk(none);
  walk(root);
  std::vector<Tensor> weights;
  for (const auto& [storage, copy] : walk.storages()) weights.push_back(storage->weights);
  return weights;
}

size_t resident_bytes(const std::vector<Tensor>& weights) {
  size_t bytes = 0;
  for (const Tensor& tensor : weights)
    bytes += tensor.bytes() - std::min(released_bytes(tensor), tensor.bytes());
  return bytes;
}

}  // namespace

ScriptModel::ScriptModel(Module module, const ModelOptions& options)
    : Runnable(std::make_shared<const Engine>(options), module.inputs, module.outputs),
      module_(std::move(module)),
      file_weights_(list_weights(module_.root)),
      derived_weights_(
          std::make_unique<torch::DerivedWeights>(derived_budget(resident_bytes(file_weights_)))) {}

ScriptModel::~ScriptModel() = default;

torch::RecordingContext ScriptModel::recording_context() const {
  return {cpu(), *derived_weights_, module_.file_version};
}

size_t ScriptModel::weight_bytes() const {
  const std::scoped_lock lock(engine()->weights.mutex);
  return resident_bytes(file_weights_) + derived_weights_->bytes() + engine()->weights.bytes();
}

std::unique_ptr<Runner> ScriptModel::make_runner() const {
  return std::make_unique<ScriptRunner>(*this);
}

std::vector<PieceRun> list_pieces(const ScriptModel& model, const Dict& inputs,
                                  Interruption& interruption) {
  std::vector<ValuePtr> bound(model.inputs().size());
  for (size_t i = 0; i < inputs.keys.size(); ++i) {
    const auto* name = inputs.keys[i]->as<std::string>();
    if (name == nullptr) {
      fail(ErrorKind::kBadInput, "an input's name is {}, but must be a string.",
           inputs.keys[i]->kind_name());
    }
    bound[model.input_names().find(*name)] = inputs.items[i];
  }
  const size_t outputs = model.outputs().size();
  std::vector<TensorType> types(outputs);
  std::vector<ValuePtr> results(outputs);
  std::vector<PieceRun> pieces;
  ScriptRunner runner(model);
  Workbench bench(*model.engine(), interruption);
  runner.log_pieces(&pieces);
  runner.run({bound, {}, std::vector<bool>(outputs, true), types, results}, bench);
  return pieces;
}

}  // namespace rush::script

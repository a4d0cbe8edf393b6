#pragma once

#include <memory>
#include <vector>

#include "base/interruption.h"
#include "runtime/model.h"
#include "script/code.h"

namespace rush::script {

// A model from one of PyTorch's own files. Its sessions record graphs as they are called.
class ScriptModel final : public Runnable {
 public:
  ScriptModel(Module module, const ModelOptions& options);
  ScriptModel(const ScriptModel&) = delete;
  ScriptModel& operator=(const ScriptModel&) = delete;
  ~ScriptModel() override;

  const Module& module() const { return module_; }
  torch::RecordingContext recording_context() const;

  const Provenance& provenance() const override { return module_.provenance; }
  size_t weight_bytes() const override;
  std::unique_ptr<Runner> make_runner() const override;

 private:
  Module module_;
  std::vector<Tensor> file_weights_;
  std::unique_ptr<torch::DerivedWeights> derived_weights_;
};

// One graph of a run, with what it was given: a dict, by its inputs' names.
struct PieceRun {
  std::shared_ptr<const Model> model;
  Dict inputs;
};

// Runs the model once from its first state, on a dict of inputs by name. A plain model and an
// optimised one that take the same branches give graphs whose values have the same numbers.
std::vector<PieceRun> list_pieces(const ScriptModel& model, const Dict& inputs,
                                  Interruption& interruption);

}  // namespace rush::script

#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/torch/record/piece.h"
#include "runtime/executor.h"

namespace rush::script {

// A piece that is optimised, with one session's plans for it.
class CompiledPiece {
 public:
  CompiledPiece(torch::Piece piece, const std::shared_ptr<const Engine>& engine);

  const std::shared_ptr<const Model>& model() const { return model_; }
  size_t output_count() const { return types_.size(); }
  // Of the latest run.
  const TensorType& output_type(size_t index) const { return types_[index]; }
  size_t most_working_bytes() const { return executor_.most_working_bytes(); }

  // Without `results` it only plans. `draws` counts the session's runs of random operators.
  void run(std::span<const ValuePtr> inputs, std::span<const Outlet> outlets,
           std::span<ValuePtr> results, Workbench& bench, uint64_t& draws);

 private:
  std::vector<std::shared_ptr<std::byte>> named_memory_;
  std::shared_ptr<const Model> model_;
  std::vector<ValueId> dynamic_values_;
  std::vector<uint64_t> repetitions_;
  Executor executor_;
  std::vector<TensorType> types_;
};

// Finds the pieces that recordings still hold, so that one that is recorded again is not optimised
// and planned again.
class PieceIndex {
 public:
  std::shared_ptr<CompiledPiece> compile(torch::Piece piece,
                                         const std::shared_ptr<const Engine>& engine);

 private:
  std::unordered_map<std::string, std::weak_ptr<CompiledPiece>> pieces_;
  size_t tidy_at_ = 0;
};

}  // namespace rush::script

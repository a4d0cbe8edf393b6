#include "script/compiled_piece.h"

#include <utility>

#include "ops/dynamic.h"

namespace rush::script {

CompiledPiece::CompiledPiece(torch::Piece piece, const std::shared_ptr<const Engine>& engine)
    : named_memory_(std::move(piece.named_memory)),
      model_(std::make_shared<const Model>(std::move(piece.graph), engine)),
      repetitions_(model_->graph().values.size(), 0),
      executor_(*model_, std::vector<bool>(model_->outputs().size(), true), nullptr, repetitions_),
      types_(model_->outputs().size()) {
  for (const Node& node : model_->graph().body.nodes) {
    if (node.as<ops::Dynamic>() != nullptr) dynamic_values_.push_back(node.outputs[0]);
  }
}

void CompiledPiece::run(std::span<const ValuePtr> inputs, std::span<const Outlet> outlets,
                        std::span<ValuePtr> results, Workbench& bench, uint64_t& draws) {
  for (const ValueId value : dynamic_values_) repetitions_[value] = draws++;
  executor_.run({inputs, outlets, types_, results, bench});
}

std::shared_ptr<CompiledPiece> PieceIndex::compile(torch::Piece piece,
                                                   const std::shared_ptr<const Engine>& engine) {
  if (piece.key.empty()) return std::make_shared<CompiledPiece>(std::move(piece), engine);
  if (pieces_.size() >= tidy_at_) {
    std::erase_if(pieces_, [](const auto& entry) { return entry.second.expired(); });
    tidy_at_ = 2 * pieces_.size() + 1;
  }
  std::weak_ptr<CompiledPiece>& known = pieces_[std::move(piece.key)];
  std::shared_ptr<CompiledPiece> compiled = known.lock();
  if (!compiled) known = compiled = std::make_shared<CompiledPiece>(std::move(piece), engine);
  return compiled;
}

}  // namespace rush::script

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/runnable.h"

namespace rush {

// An optimised graph with its packed weights.
class Model final : public Runnable {
 public:
  // An output that is an input with more appended.
  struct Extension {
    size_t input;
    int64_t axis;
  };

  Model(Graph graph, std::shared_ptr<const Engine> engine);
  Model(Graph graph, const ModelOptions& options);

  const Graph& graph() const { return graph_; }
  const std::optional<Extension>& extension(size_t output) const { return extensions_[output]; }

  const Provenance& provenance() const override { return graph_.provenance; }
  size_t weight_bytes() const override { return weight_bytes_; }
  std::unique_ptr<Runner> make_runner() const override;

 private:
  Graph graph_;
  size_t weight_bytes_;
  std::vector<std::optional<Extension>> extensions_;
};

}  // namespace rush

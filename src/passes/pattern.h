#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ops/elementwise.h"
#include "passes/rewriter.h"

namespace rush::passes {

// Collects the nodes of a pattern, from its last towards its inputs. Values are float32.
class Pattern {
 public:
  Pattern(Graph& graph, const Rewriter& rewriter, Node& last)
      : graph_(graph), rewriter_(rewriter), nodes_{&last} {}

  // The node that makes `value`, if it is a T and only `readers` inputs read the value.
  template <class T>
  Node* peek(ValueId value, int readers = 1) const {
    Node* node = rewriter_.producer(value);
    const bool fits = node != nullptr && node->as<T>() != nullptr &&
                      rewriter_.uses(value) == readers &&
                      graph_.values[value].dtype == DType::kFloat32;
    return fits ? node : nullptr;
  }
  Node* peek(ops::Binary::Kind kind, ValueId value, int readers = 1) const;
  Node* peek(kernels::Function function, ValueId value) const;
  // Adds a node, which may be null, to the pattern.
  Node* take(Node* node);

  const Tensor* constant(ValueId value) const { return graph_.constant(value); }
  // A float32 constant without axes, which therefore cannot change a shape.
  std::optional<float> scalar(ValueId value) const;

  // Puts one node in the place of the last. The pattern's nodes become its block, for the shapes to
  // which it does not apply.
  void fuse(std::unique_ptr<ops::Op> op, std::vector<ValueId> inputs, std::string_view name);

 private:
  Graph& graph_;
  const Rewriter& rewriter_;
  std::vector<Node*> nodes_;
};

}  // namespace rush::passes

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include "ops/elementwise.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace rush::passes {
namespace {

using kernels::Activation;
using kernels::Function;
using Kind = ops::Binary::Kind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void become(Node& node, ValueId input, const Activation& activation) {
  node.inputs = {input};
  node.operation = std::make_unique<ops::Activate>(activation);
}

void recognise_bound(const Graph& graph, Node& node, Kind kind) {
  for (const size_t side : {1, 0}) {
    const Tensor* bound = graph.constant(node.inputs[side]);
    if (bound == nullptr || bound->dtype != DType::kFloat32 || bound->rank() != 0) continue;
    const float value = *bound->data<float>();
    if (std::isnan(value)) return;
    return become(node, node.inputs[1 - side],
                  kind == Kind::kMax ? Activation{Function::kClamp, value, kInfinity}
                                     : Activation{Function::kClamp, -kInfinity, value});
  }
}

// The gate is left for the removal of dead nodes.
void recognise_gate(const Rewriter& rewriter, Node& node) {
  for (const size_t side : {1, 0}) {
    const Node* gate = rewriter.sole_producer(node.inputs[side]);
    const auto* function = gate != nullptr ? gate->as<ops::Activate>() : nullptr;
    if (function == nullptr || gate->inputs[0] != node.inputs[1 - side]) continue;
    Activation gated = function->activation;
    if (gated.function != Function::kSigmoid && gated.function != Function::kHardSigmoid) continue;
    gated.function = gated.function == Function::kSigmoid ? Function::kSilu : Function::kHardSwish;
    node.origin.operation = gate->origin.operation + "+" + node.origin.operation;
    return become(node, gate->inputs[0], gated);
  }
}

struct Ramp {
  ValueId input;
  float shift;
};

// clamp(input + shift, 0, top)
std::optional<Ramp> find_ramp(const Pattern& pattern, ValueId value, float top) {
  const Node* clamp = pattern.peek(Function::kClamp, value);
  if (clamp == nullptr) return std::nullopt;
  const Activation& bounds = clamp->as<ops::Activate>()->activation;
  const Node* sum = pattern.peek(Kind::kAdd, clamp->inputs[0]);
  if (sum == nullptr || bounds.alpha != 0 || bounds.beta != top) return std::nullopt;
  const std::optional<float> shift = pattern.scalar(sum->inputs[1]);
  if (!shift || !(std::abs(*shift) <= top)) return std::nullopt;
  return Ramp{sum->inputs[0], *shift};
}

// relu6(x + 3) / 6 and x * relu6(x + 3) / 6, as people and PyTorch's decompositions write them.
void recognise_ramp(const Pattern& pattern, Node& node) {
  const std::optional<float> top = pattern.scalar(node.inputs[1]);
  if (!top || !std::isnormal(*top) || *top < 0) return;
  const auto take = [&](const Ramp& ramp, Function function) {
    become(node, ramp.input, {function, 1 / *top, ramp.shift / *top});
  };
  if (const std::optional<Ramp> ramp = find_ramp(pattern, node.inputs[0], *top))
    return take(*ramp, Function::kHardSigmoid);
  const Node* product = pattern.peek(Kind::kMultiply, node.inputs[0]);
  for (size_t side = 0; product != nullptr && side < 2; ++side) {
    const std::optional<Ramp> ramp = find_ramp(pattern, product->inputs[side], *top);
    if (ramp && ramp->input == product->inputs[1 - side]) return take(*ramp, Function::kHardSwish);
  }
}

void merge_clamps(const Rewriter& rewriter, Node& node) {
  const auto* outer = node.as<ops::Activate>();
  if (outer == nullptr || outer->activation.function != Function::kClamp) return;
  auto* inner = rewriter.sole_producer_as<ops::Activate>(node.inputs[0]);
  if (inner == nullptr || inner->activation.function != Function::kClamp) return;
  for (float* bound : {&inner->activation.alpha, &inner->activation.beta}) {
    *bound = std::min(std::max(*bound, outer->activation.alpha), outer->activation.beta);
  }
  Rewriter::absorb(*rewriter.producer(node.inputs[0]), node);
}

}  // namespace

void recognise_activations(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (const auto* binary = node.as<ops::Binary>()) {
      const Kind kind = binary->kind;
      if (kind == Kind::kMax || kind == Kind::kMin) recognise_bound(graph, node, kind);
      if (kind == Kind::kMultiply) recognise_gate(rewriter, node);
      if (kind == Kind::kDivide) recognise_ramp(Pattern(graph, rewriter, node), node);
    }
    merge_clamps(rewriter, node);
  });
  remove_dead_nodes(graph);
}

}  // namespace rush::passes

#include "ops/elementwise.h"
#include "ops/fusible.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace rush::passes {
namespace {

using kernels::Activation;
using kernels::Function;
using ops::Fusible;

bool is_free(const Activation& slot) { return slot.function == Function::kIdentity; }

bool has_residual(const Node& node) {
  return node.input(node.as<Fusible>()->residual_input()) != kAbsent;
}

// The producer of `value`, if more can be added to the end of its epilogue. A block that
// stands in for it would lack that.
Node* open_producer(const Rewriter& rewriter, ValueId value) {
  const auto* op = rewriter.sole_producer_as<Fusible>(value);
  const bool is_open = op != nullptr && is_free(op->epilogue.last) &&
                       rewriter.producer(value)->blocks.empty() &&
                       rewriter.graph().values[value].dtype == DType::kFloat32;
  return is_open ? rewriter.producer(value) : nullptr;
}

void fuse_activation(const Rewriter& rewriter, Node& node, const Activation& activation) {
  Node* producer = open_producer(rewriter, node.inputs[0]);
  if (producer == nullptr) return;
  kernels::Epilogue& epilogue = producer->as<Fusible>()->epilogue;
  Activation& clamp = has_residual(*producer) ? epilogue.second : epilogue.first;
  (activation.function == Function::kClamp && is_free(clamp) ? clamp : epilogue.last) = activation;
  Rewriter::absorb(*producer, node);
}

void fuse_addition(const Rewriter& rewriter, Node& node) {
  Node* chosen = nullptr;
  ValueId residual = kAbsent;
  for (const size_t side : {0, 1}) {
    Node* producer = open_producer(rewriter, node.inputs[side]);
    // Of two candidates the later one moves less, which keeps lifetimes short.
    if (producer != nullptr && !has_residual(*producer) &&
        (chosen == nullptr || producer > chosen)) {
      chosen = producer;
      residual = node.inputs[1 - side];
    }
  }
  if (chosen == nullptr) return;
  chosen->set_input(chosen->as<Fusible>()->residual_input(), residual);
  Rewriter::absorb(*chosen, node);
}

}  // namespace

void fuse_epilogues(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (const auto* activate = node.as<ops::Activate>()) {
      fuse_activation(rewriter, node, activate->activation);
    } else if (const auto* binary = node.as<ops::Binary>()) {
      if (binary->kind == ops::Binary::Kind::kAdd) fuse_addition(rewriter, node);
    }
  });
}

}  // namespace rush::passes

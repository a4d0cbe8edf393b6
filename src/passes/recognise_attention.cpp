#include "ops/matmul.h"
#include "ops/recognised.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace rush::passes {
namespace {

using Kind = ops::Binary::Kind;
using ops::RecognisedAttention;

// How many factors are looked for in one place.
constexpr int kMostFactors = 3;

class AttentionMatcher {
 public:
  AttentionMatcher(Graph& graph, const Rewriter& rewriter, Node& last)
      : rewriter_(rewriter), pattern_(graph, rewriter, last), last_(last) {}

  void match() {
    const Node* softmax = take_softmax(last_.inputs[0]);
    if (softmax == nullptr || softmax->as<ops::Softmax>()->logarithm) return;
    op_->softmax_axis = softmax->as<ops::Softmax>()->axis;
    const ValueId scores = take_mask(softmax->inputs[0]);
    const Node* product = pattern_.take(pattern_.peek<ops::MatMul>(take_score_factors(scores)));
    // Constant weights make it a pair of layers, which are packed.
    if (product == nullptr || !is_bare(*product) || !is_bare(last_)) return;
    std::vector<ValueId> inputs{take_factor(product->inputs[0]), take_factor(product->inputs[1]),
                                last_.inputs[1], mask_};
    inputs.insert(inputs.end(), factors_.begin(), factors_.end());
    pattern_.fuse(std::move(op_), std::move(inputs), "Attention");
  }

 private:
  bool is_bare(const Node& product) const {
    return product.inputs.size() == 2 && pattern_.constant(product.inputs[1]) == nullptr;
  }

  // A constant of one element, with too few axes to change the scores' shape.
  std::optional<double> number(ValueId value) const {
    const Tensor* tensor = pattern_.constant(value);
    if (tensor == nullptr || tensor->count() != 1 || tensor->rank() > 2) return std::nullopt;
    return tensor->to_doubles()[0];
  }

  // A mask is added, or else says where masked_fill puts a number.
  ValueId take_mask(ValueId scores) {
    using Masking = kernels::AttentionBlock::Masking;
    if (const Node* sum = pattern_.take(pattern_.peek(Kind::kAdd, scores))) {
      const size_t side = leads_to_product(sum->inputs[0], kMostFactors) ? 0 : 1;
      mask_ = sum->inputs[1 - side];
      return sum->inputs[side];
    }
    Node* choice = pattern_.peek<ops::Where>(scores);
    const size_t side = choice != nullptr && number(choice->inputs[1]) ? 1 : 2;
    const std::optional<double> fill =
        choice != nullptr ? number(choice->inputs[side]) : std::nullopt;
    if (!fill) return scores;
    mask_ = pattern_.take(choice)->inputs[0];
    op_->masking = side == 1 ? Masking::kFillAtOnes : Masking::kFillAtZeros;
    op_->fill = static_cast<float>(*fill);
    return choice->inputs[3 - side];
  }

  // Exporters write Where(IsNaN(weights), 0, weights) for queries that see no key.
  const Node* take_softmax(ValueId weights) {
    const Node* choice = pattern_.take(pattern_.peek<ops::Where>(weights));
    if (choice == nullptr) return pattern_.take(pattern_.peek<ops::Softmax>(weights));
    Node* negation = rewriter_.sole_producer(choice->inputs[0]);
    if (!is_binary(negation, Kind::kXor) || number(negation->inputs[1]) != 1 ||
        number(choice->inputs[1]) != 0)
      return nullptr;
    Node* equality = rewriter_.sole_producer(negation->inputs[0]);
    weights = choice->inputs[2];
    if (!is_binary(equality, Kind::kEqual) || equality->inputs != std::vector{weights, weights})
      return nullptr;
    pattern_.take(negation);
    pattern_.take(equality);
    op_->nan_becomes_zero = true;
    return pattern_.take(pattern_.peek<ops::Softmax>(weights, 3));
  }

  static bool is_binary(const Node* node, Kind kind) {
    const auto* binary = node != nullptr ? node->as<ops::Binary>() : nullptr;
    return binary != nullptr && binary->kind == kind;
  }

  Node* scaling(ValueId value) const {
    Node* node = pattern_.peek(Kind::kMultiply, value);
    return node != nullptr ? node : pattern_.peek(Kind::kDivide, value);
  }

  bool leads_to_product(ValueId value, int depth) const {
    if (pattern_.peek<ops::MatMul>(value) != nullptr) return true;
    const Node* node = depth > 0 ? scaling(value) : nullptr;
    return node != nullptr &&
           (leads_to_product(node->inputs[0], depth - 1) ||
            (is_binary(node, Kind::kMultiply) && leads_to_product(node->inputs[1], depth - 1)));
  }

  ValueId take_scaling(Node& node, size_t side) {
    pattern_.take(&node);
    factors_.push_back(node.inputs[1 - side]);
    op_->divides.push_back(is_binary(&node, Kind::kDivide));
    return node.inputs[side];
  }

  ValueId take_score_factors(ValueId value) {
    while (scaling(value) != nullptr && leads_to_product(value, kMostFactors)) {
      Node& node = *scaling(value);
      value = take_scaling(node, leads_to_product(node.inputs[0], kMostFactors - 1) ? 0 : 1);
    }
    return value;
  }

  // Whether a value looks like one number: a constant, or the root of something made from a size.
  bool is_factor(ValueId value) const {
    if (const Tensor* tensor = pattern_.constant(value)) return tensor->count() == 1;
    const Node* node = rewriter_.producer(value);
    const auto* activate = node != nullptr ? node->as<ops::Activate>() : nullptr;
    return activate != nullptr && activate->activation.function == kernels::Function::kSqrt;
  }

  ValueId take_factor(ValueId value) {
    Node* node = scaling(value);
    if (node == nullptr) return value;
    if (is_factor(node->inputs[1])) return take_scaling(*node, 0);
    return is_binary(node, Kind::kMultiply) && is_factor(node->inputs[0]) ? take_scaling(*node, 1)
                                                                          : value;
  }

  const Rewriter& rewriter_;
  Pattern pattern_;
  Node& last_;
  std::unique_ptr<RecognisedAttention> op_ = std::make_unique<RecognisedAttention>();
  ValueId mask_ = kAbsent;
  std::vector<ValueId> factors_;
};

}  // namespace

void recognise_attention(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (node.as<ops::MatMul>() != nullptr) AttentionMatcher(graph, rewriter, node).match();
  });
}

}  // namespace rush::passes

// Exporters spell GELU with its factors in any order and grouping, so it is matched by meaning:
// a product of x / 2 and 1 + f(p(x)), where f is erf or tanh and p is the right polynomial.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "passes/passes.h"
#include "passes/pattern.h"

namespace rush::passes {
namespace {

using kernels::Function;
using Kind = ops::Binary::Kind;
// The coefficients of 1, x, x^2 and x^3.
using Polynomial = std::array<double, 4>;

constexpr int kDeepest = 5;

struct Form {
  Function gate;
  Polynomial argument;
  Function whole;
};
constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr Form kForms[] = {
    {Function::kErf, {0, 1 / std::numbers::sqrt2, 0, 0}, Function::kGelu},
    {Function::kTanh, {0, kTanhSlope, 0, 0.044715 * kTanhSlope}, Function::kGeluTanh},
};

// To within the rounding of a few float32 constants.
bool is_near(double value, double wanted) { return std::abs(value - wanted) <= 1e-6 * wanted; }

std::optional<Polynomial> product(const Polynomial& a, const Polynomial& b) {
  Polynomial result{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= result.size()) return std::nullopt;
      result[i + j] += a[i] * b[j];
    }
  }
  return result;
}

class GeluMatcher {
 public:
  GeluMatcher(Graph& graph, const Rewriter& rewriter, Node& last)
      : pattern_(graph, rewriter, last), last_(last) {}

  void match() {
    if (!add_factors(last_, 2) || factors_.size() != 2 || !is_near(coefficient_, 0.5)) return;
    for (const Form& form : kForms) {
      for (const size_t side : {0, 1}) {
        if (!is_gate(factors_[1 - side], factors_[side], form)) continue;
        // The nodes before it are left for the removal of dead nodes.
        last_.inputs = {factors_[side]};
        last_.operation = std::make_unique<ops::Activate>(kernels::Activation{form.whole});
        last_.origin.operation = "Gelu";
        return;
      }
    }
  }

 private:
  bool add_factors(const Node& node, int depth) {
    const Kind kind = node.as<ops::Binary>()->kind;
    const std::optional<float> divisor = pattern_.scalar(node.inputs[1]);
    if (kind != Kind::kMultiply && !(kind == Kind::kDivide && divisor)) return false;
    for (const size_t side : {0, 1}) {
      const ValueId value = node.inputs[side];
      const Node* inner = depth > 0 ? pattern_.peek<ops::Binary>(value) : nullptr;
      if (const std::optional<float> number = pattern_.scalar(value)) {
        coefficient_ *= kind == Kind::kDivide && side == 1 ? 1.0 / *number : *number;
      } else if (inner == nullptr || !add_factors(*inner, depth - 1)) {
        factors_.push_back(value);
      }
    }
    return true;
  }

  bool is_gate(ValueId value, ValueId x, const Form& form) const {
    const Node* sum = pattern_.peek(Kind::kAdd, value);
    if (sum == nullptr) return false;
    const size_t side = pattern_.scalar(sum->inputs[1]) ? 0 : 1;
    const Node* gate = pattern_.peek(form.gate, sum->inputs[side]);
    if (gate == nullptr || pattern_.scalar(sum->inputs[1 - side]) != 1.F) return false;
    const std::optional<Polynomial> argument = polynomial(gate->inputs[0], x, kDeepest);
    return argument && std::ranges::equal(*argument, form.argument, is_near);
  }

  std::optional<Polynomial> polynomial(ValueId value, ValueId x, int depth) const {
    if (value == x) return Polynomial{0, 1};
    if (const std::optional<float> number = pattern_.scalar(value)) return Polynomial{*number};
    const Node* node = depth > 0 ? pattern_.peek<ops::Binary>(value) : nullptr;
    if (node == nullptr) return std::nullopt;
    std::optional<Polynomial> a = polynomial(node->inputs[0], x, depth - 1);
    const std::optional<Polynomial> b = polynomial(node->inputs[1], x, depth - 1);
    const std::optional<float> number = pattern_.scalar(node->inputs[1]);
    if (!a || !b) return std::nullopt;
    const Kind kind = node->as<ops::Binary>()->kind;
    if (kind == Kind::kMultiply) return product(*a, *b);
    if (kind == Kind::kDivide && number) return product(*a, {1.0 / *number});
    if (kind == Kind::kPower && node->inputs[0] == x && number == 2.F) return Polynomial{0, 0, 1};
    if (kind == Kind::kPower && node->inputs[0] == x && number == 3.F)
      return Polynomial{0, 0, 0, 1};
    if (kind != Kind::kAdd) return std::nullopt;
    for (size_t i = 0; i < a->size(); ++i) (*a)[i] += (*b)[i];
    return a;
  }

  Pattern pattern_;
  Node& last_;
  double coefficient_ = 1;
  std::vector<ValueId> factors_;
};

}  // namespace

void recognise_gelu(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (node.as<ops::Binary>() != nullptr) GeluMatcher(graph, rewriter, node).match();
  });
  remove_dead_nodes(graph);
}

}  // namespace rush::passes

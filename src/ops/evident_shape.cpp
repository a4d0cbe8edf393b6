#include "ops/evident_shape.h"

#include <algorithm>

#include "ops/elementwise.h"
#include "ops/quantize.h"
#include "ops/reduce.h"

namespace rush::ops {
namespace {

class ShapeSearch {
 public:
  ShapeSearch(const Graph& graph, const FindProducer& producer)
      : graph_(graph), producer_(producer) {}

  std::optional<Dims> find(ValueId value) {
    if (const Tensor* constant = graph_.constant(value)) return constant->shape;
    if (--visits_left_ < 0) return std::nullopt;
    const Node* node = producer_(value);
    if (node == nullptr) return declared(value);
    if (node->as<Quantization>() != nullptr) return find(node->inputs[0]);
    if (node->as<Elementwise>() != nullptr) return broadcast(node->inputs);
    const auto* reduce = node->as<Reduce>();
    const bool leaves_no_axis = reduce != nullptr && node->input(1) == kAbsent &&
                                reduce->default_axes == Reduce::Default::kAll && !reduce->keep_dims;
    return leaves_no_axis ? std::optional(Dims{}) : std::nullopt;
  }

 private:
  std::optional<Dims> declared(ValueId value) const {
    const size_t place = std::ranges::find(graph_.arguments, value) - graph_.arguments.begin();
    if (place == graph_.arguments.size() || place >= graph_.inputs.size()) return std::nullopt;
    const Port& port = graph_.inputs[place];
    const bool is_fixed = port.has_shape && std::ranges::count(port.shape, Port::kFree) == 0;
    return is_fixed ? std::optional(port.shape) : std::nullopt;
  }

  // Only the plainest cases, which cannot fail.
  std::optional<Dims> broadcast(const std::vector<ValueId>& inputs) {
    Dims result;
    for (const ValueId input : inputs) {
      const std::optional<Dims> shape = find(input);
      if (!shape) return std::nullopt;
      if (shape->empty() || *shape == result || (*shape == Dims{1} && !result.empty())) continue;
      if (!result.empty() && result != Dims{1}) return std::nullopt;
      result = *shape;
    }
    return result;
  }

  const Graph& graph_;
  const FindProducer& producer_;
  int visits_left_ = 100;
};

}  // namespace

std::optional<Dims> evident_shape(const Graph& graph, ValueId value, const FindProducer& producer) {
  return ShapeSearch(graph, producer).find(value);
}

bool is_one_number(const Graph& graph, ValueId value, const FindProducer& producer) {
  if (value == kAbsent) return true;
  const std::optional<Dims> shape = evident_shape(graph, value, producer);
  return shape && std::ranges::all_of(*shape, [](int64_t size) { return size == 1; });
}

}  // namespace rush::ops

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/integer_product.h"
#include "ops/matmul.h"
#include "passes/integer/coded.h"

namespace rush::passes {
namespace {

using ops::IntegerProduct;

// Whether weights of this shape have a scale and a zero point for all, or for each output channel.
bool is_scaled_by_channel(const Rewriter& rewriter, const Coded& weights, const Node& product) {
  if (weights.has_one_scale) return true;
  const std::optional<Dims> shape = evident_shape(rewriter, weights.codes);
  if (!shape || weights.granularity.block != 0 || shape->size() < 2) return false;
  const int64_t rank = std::ssize(*shape);
  const auto* conv = product.as<ops::Conv>();
  if (conv != nullptr && conv->window.transposed && conv->groups > 1) return false;
  const int64_t axis = conv == nullptr ? rank - 1 : conv->window.transposed ? 1 : 0;
  const auto lies_along_axis = [&](ValueId value) {
    const std::optional<Dims> own = value != kAbsent ? evident_shape(rewriter, value) : Dims{};
    return own && (own->empty() || own == Dims{1} || own == Dims{(*shape)[axis]});
  };
  return (weights.granularity.axis == axis || weights.granularity.axis == axis - rank) &&
         lies_along_axis(weights.scale) && lies_along_axis(weights.zero);
}

// The products in one sum, where the weights tell.
template <class Convolution>
std::optional<int64_t> depth_of(const Rewriter& rewriter, ValueId weights,
                                const Convolution* conv) {
  const std::optional<Dims> shape = evident_shape(rewriter, weights);
  if (!shape || shape->size() < (conv != nullptr ? 3 : 2)) return std::nullopt;
  if (conv == nullptr) return (*shape)[shape->size() - 2];
  const int64_t inputs =
      conv->window.transposed ? (*shape)[0] / std::max<int64_t>(conv->groups, 1) : (*shape)[1];
  return element_count(DimSpan(*shape).subspan(2)) * inputs;
}

ValueId zero_as_int32(Rewriter& rewriter, ValueId zero) {
  const Tensor* known = rewriter.graph().constant(zero);
  const auto is_zero = [](int64_t point) { return point == 0; };
  if (zero == kAbsent || (known != nullptr && std::ranges::all_of(known->to_ints(), is_zero)))
    return kAbsent;
  return rewriter.insert(std::make_unique<ops::Cast>(DType::kInt32), {zero}, DType::kInt32);
}

// The scale of a product's sums, where the constants that it comes from are at hand.
std::vector<double> known_scales(const Rewriter& rewriter, const Node& product) {
  const Node* times = rewriter.producer(product.input(IntegerProduct::kScale));
  const auto* binary = times != nullptr ? times->as<ops::Binary>() : nullptr;
  if (binary == nullptr || binary->kind != ops::Binary::Kind::kMultiply) return {};
  const Tensor* one = rewriter.graph().constant(times->inputs[0]);
  const Tensor* each = rewriter.graph().constant(times->inputs[1]);
  if (one == nullptr || each == nullptr || one->count() != 1) return {};
  std::vector<double> scales = each->to_doubles();
  for (double& scale : scales) scale *= *one->data<float>();
  return scales;
}

// The int32 codes of a bias, if they count in the units of the sums and leave room for those.
ValueId bias_in_sums(const Rewriter& rewriter, const Node& product, ValueId bias) {
  const Graph& graph = rewriter.graph();
  const Node* node = rewriter.producer(bias);
  if (node == nullptr || node->as<ops::Dequantize>() == nullptr) return kAbsent;
  const Tensor* codes = graph.constant(node->inputs[0]);
  const Tensor* scale = graph.constant(node->inputs[1]);
  const Tensor* zero = graph.constant(node->input(2));
  const std::vector<double> units = known_scales(rewriter, product);
  const std::optional<int64_t> depth =
      depth_of(rewriter, product.inputs[IntegerProduct::kWeights], product.as<ops::IntegerConv>());
  if (codes == nullptr || codes->dtype != DType::kInt32 || codes->rank() != 1 || scale == nullptr ||
      (zero == nullptr && node->input(2) != kAbsent) || !depth || units.empty() ||
      (units.size() > 1 && std::ssize(units) != codes->count()) ||
      (scale->count() != 1 && scale->count() != codes->count())) {
    return kAbsent;
  }
  if (zero != nullptr && std::ranges::count(zero->to_doubles(), 0.) != zero->count())
    return kAbsent;
  const std::vector<double> scales = scale->to_doubles();
  const int64_t room = INT32_MAX - *depth * 255 * 255;
  const Dims values = codes->to_ints();
  for (size_t i = 0; i < values.size(); ++i) {
    const double unit = units[i % units.size()];
    const bool same_unit = std::abs(scales[i % scales.size()] - unit) <= 2e-7 * std::abs(unit);
    if (!same_unit || std::abs(values[i]) > room) return kAbsent;
  }
  return node->inputs[0];
}

void set_bias(const Rewriter& rewriter, Node& product, ValueId bias) {
  const ValueId codes = bias_in_sums(rewriter, product, bias);
  if (codes != kAbsent) return product.set_input(IntegerProduct::kBias, codes);
  product.set_input(IntegerProduct::kShift, bias);
}

// Only a plan will tell whether the sums fit. The float product becomes the block for when not.
void keep_float_product(Graph& graph, Node& node, const Coded& input, const Coded& weights) {
  Block& block = node.blocks.emplace_back(Block{.results = {graph.add_value(DType::kFloat32)}});
  std::vector<ValueId> inputs = node.inputs;
  for (const size_t side : {0, 1}) {
    const Coded& factor = side == 0 ? input : weights;
    inputs[side] = graph.add_value(DType::kFloat32);
    block.nodes.push_back({.operation = std::make_unique<ops::Dequantize>(factor.granularity),
                           .inputs = {factor.codes, factor.scale, factor.zero},
                           .outputs = {inputs[side]},
                           .origin = node.origin});
  }
  block.nodes.push_back({.operation = std::move(node.operation),
                         .inputs = std::move(inputs),
                         .outputs = block.results,
                         .origin = node.origin});
}

void make_integer(Rewriter& rewriter, Node& node) {
  const std::optional<Coded> input = find_coded(rewriter, node.inputs[0]);
  const std::optional<Coded> weights = find_coded(rewriter, node.inputs[1]);
  if (!input || !weights || !input->has_one_scale ||
      !is_scaled_by_channel(rewriter, *weights, node))
    return;
  const auto* conv = node.as<ops::Conv>();
  const std::optional<int64_t> depth = depth_of(rewriter, weights->codes, conv);
  if (depth && *depth > IntegerProduct::kSafeDepth) return;
  std::unique_ptr<IntegerProduct> product;
  if (conv != nullptr) {
    product = std::make_unique<ops::IntegerConv>(DType::kFloat32, conv->window, conv->groups);
  } else {
    product = std::make_unique<ops::IntegerMatMul>(DType::kFloat32);
  }
  if (!depth) keep_float_product(rewriter.graph(), node, *input, *weights);
  const ValueId bias = node.input(ops::Weighted::kBias);
  const ValueId scale = rewriter.insert(std::make_unique<ops::Binary>(ops::Binary::Kind::kMultiply),
                                        {input->scale, weights->scale}, DType::kFloat32);
  node.operation = std::move(product);
  node.inputs = {input->codes,
                 weights->codes,
                 zero_as_int32(rewriter, input->zero),
                 zero_as_int32(rewriter, weights->zero),
                 kAbsent,
                 scale};
  if (bias != kAbsent) set_bias(rewriter, node, bias);
}

// The product that alone makes `value`, if `other` has one number for each of its channels.
Node* product_beside(const Rewriter& rewriter, ValueId value, ValueId other) {
  const auto* product = rewriter.sole_producer_as<IntegerProduct>(value);
  const std::optional<Dims> shape = evident_shape(rewriter, other);
  if (product == nullptr || !shape) return nullptr;
  Node* node = rewriter.producer(value);
  if (!node->blocks.empty()) return nullptr;
  const std::optional<Dims> weights =
      evident_shape(rewriter, node->inputs[IntegerProduct::kWeights]);
  const bool fits = shape->empty() || (weights && product->goes_with_channels(*shape, *weights));
  return fits ? node : nullptr;
}

// Sums that are cast to float32 and multiplied, as dynamic quantisation has it.
bool absorb_scale(const Rewriter& rewriter, Node& node, ValueId value, ValueId scale) {
  const Node* cast = rewriter.sole_producer(value);
  if (cast == nullptr || cast->as<ops::Cast>() == nullptr) return false;
  Node* product = product_beside(rewriter, cast->inputs[0], scale);
  if (product == nullptr || product->as<IntegerProduct>()->result_type != DType::kInt32)
    return false;
  product->as<IntegerProduct>()->result_type = DType::kFloat32;
  product->set_input(IntegerProduct::kScale, scale);
  *rewriter.producer(value) = {};
  Rewriter::absorb(*product, node);
  return true;
}

bool absorb_bias(const Rewriter& rewriter, Node& node, ValueId value, ValueId bias) {
  Node* product = product_beside(rewriter, value, bias);
  if (product == nullptr || product->input(IntegerProduct::kShift) != kAbsent ||
      product->input(IntegerProduct::kBias) != kAbsent) {
    return false;
  }
  set_bias(rewriter, *product, bias);
  Rewriter::absorb(*product, node);
  return true;
}

void absorb_arithmetic(const Rewriter& rewriter, Node& node, ops::Binary::Kind kind) {
  if (kind != ops::Binary::Kind::kAdd && kind != ops::Binary::Kind::kMultiply) return;
  const auto absorb = kind == ops::Binary::Kind::kAdd ? absorb_bias : absorb_scale;
  if (!absorb(rewriter, node, node.inputs[0], node.inputs[1]))
    absorb(rewriter, node, node.inputs[1], node.inputs[0]);
}

}  // namespace

void fuse_integer_products(Graph& graph, const ops::Cpu& cpu) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (node.as<ops::Conv>() != nullptr || node.as<ops::MatMul>() != nullptr)
      make_integer(rewriter, node);
    if (auto* product = node.as<IntegerProduct>()) product->choose_kernels(cpu);
    const auto* binary = node.as<ops::Binary>();
    if (binary != nullptr && graph.values[node.outputs[0]].dtype == DType::kFloat32)
      absorb_arithmetic(rewriter, node, binary->kind);
  });
}

}  // namespace rush::passes

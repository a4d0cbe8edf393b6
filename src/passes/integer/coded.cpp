#include "passes/integer/coded.h"

#include <algorithm>
#include <cmath>

#include "ops/evident_shape.h"
#include "ops/gather.h"
#include "ops/integer_product.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/upsample.h"
#include "ops/views.h"
#include "passes/passes.h"

namespace rush::passes {
namespace {

bool are_valid_zero_points(const Graph& graph, ValueId zero, DType codes) {
  if (zero == kAbsent || graph.values[zero].dtype == codes) return true;
  const Tensor* points = graph.constant(zero);
  if (points == nullptr || is_floating(points->dtype)) return false;
  const IntegerRange range(codes);
  return std::ranges::all_of(points->to_doubles(), [&](double point) {
    return point >= range.lowest && point <= range.highest;
  });
}

}  // namespace

std::optional<ops::CodeFormat> constant_format(const Graph& graph, const Node& node) {
  const auto* quantize = node.as<ops::Quantize>();
  const DType dtype = graph.values[quantize != nullptr ? node.outputs[0] : node.inputs[0]].dtype;
  const Tensor* scale = graph.constant(node.inputs[1]);
  const Tensor* zero = graph.constant(node.input(2));
  const bool is_plain =
      ops::is_byte_code(dtype) && scale != nullptr && scale->count() == 1 &&
      scale->dtype == DType::kFloat32 && are_valid_zero_points(graph, node.input(2), dtype) &&
      (node.input(2) == kAbsent || (zero != nullptr && zero->count() == 1)) &&
      (quantize == nullptr || (quantize->target.precision == DType::kFloat32 &&
                               graph.values[node.inputs[0]].dtype == DType::kFloat32));
  // Within these bounds no product or quotient of three scales leaves float32.
  if (!is_plain || !(*scale->data<float>() > 1e-12F && *scale->data<float>() < 1e12F))
    return std::nullopt;
  return ops::CodeFormat{dtype, *scale->data<float>(),
                         zero != nullptr ? static_cast<int32_t>(zero->to_ints()[0]) : 0};
}

std::optional<Coded> find_coded(const Rewriter& rewriter, ValueId value) {
  const Graph& graph = rewriter.graph();
  const Node* node = rewriter.producer(value);
  const auto* dequantize = node != nullptr ? node->as<ops::Dequantize>() : nullptr;
  if (dequantize == nullptr) return std::nullopt;
  Coded coded{node->inputs[0], node->inputs[1], node->input(2), dequantize->granularity,
              graph.values[node->inputs[0]].dtype};
  if (!ops::is_byte_code(coded.dtype) || graph.values[coded.scale].dtype != DType::kFloat32 ||
      !are_valid_zero_points(graph, coded.zero, coded.dtype)) {
    return std::nullopt;
  }
  const ops::FindProducer producer = [&](ValueId made) { return rewriter.producer(made); };
  coded.has_one_scale =
      coded.granularity.whole || (ops::is_one_number(graph, coded.scale, producer) &&
                                  ops::is_one_number(graph, coded.zero, producer));
  coded.format = constant_format(graph, *node);
  return coded;
}

std::optional<Dims> evident_shape(const Rewriter& rewriter, ValueId value) {
  return ops::evident_shape(rewriter.graph(), value,
                            [&](ValueId made) { return rewriter.producer(made); });
}

bool only_moves_elements(const Node& node) {
  if (const auto* pool = node.as<ops::Pool>())
    return pool->kind == ops::Pool::Kind::kMax && node.outputs.size() == 1;
  if (const auto* resize = node.as<ops::Resize>()) {
    return resize->interpolation.mode == ops::Interpolation::Mode::kNearest &&
           resize->interpolation.coordinates != ops::Interpolation::Coordinates::kTfCropAndResize;
  }
  if (const auto* upsample = node.as<ops::Upsample>())
    return upsample->settings.mode <= ops::Upsample::Mode::kNearestExact;
  if (const auto* pad = node.as<ops::Pad>())
    return pad->border != kernels::Border::kZero && node.input(ops::Pad::kFill) == kAbsent;
  return node.as<ops::ViewOp>() != nullptr || node.as<ops::PixelShuffle>() != nullptr ||
         node.as<ops::Gather>() != nullptr;
}

ValueId add_zero_point(Graph& graph, const ops::CodeFormat& format) {
  Tensor zero = Tensor::empty(format.dtype, {});
  *zero.data<uint8_t>() = static_cast<uint8_t>(format.zero);
  return graph.add_constant(std::move(zero));
}

void fuse_quantized(Graph& graph, const ops::Cpu& cpu) {
  bool has_codes = false;
  for_each_block(graph.body, [&](const Block& block) {
    has_codes =
        has_codes || std::ranges::any_of(block.nodes, [](const Node& node) {
          return node.as<ops::Dequantize>() != nullptr || node.as<ops::IntegerProduct>() != nullptr;
        });
  });
  if (!has_codes) return;
  recognise_activations(graph);
  choose_code_types(graph, ops::native_code_type(cpu));
  move_codes(graph);
  remove_dead_nodes(graph);
  fuse_integer_products(graph, cpu);
  remove_dead_nodes(graph);
  fuse_requantization(graph);
  remove_identities(graph);
  remove_dead_nodes(graph);
}

}  // namespace rush::passes

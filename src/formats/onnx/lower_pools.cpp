// Pools, and the operators that undo windows.

#include "formats/onnx/lowerings.h"
#include "formats/onnx/window_attributes.h"
#include "formats/quantized.h"
#include "ops/fold.h"
#include "ops/pool.h"
#include "ops/rearrange.h"
#include "ops/response_norm.h"

namespace rush::formats::onnx {
namespace {

using ops::Pool;
using ops::Reduce;
using ops::Window;

Dims kernel_of(NodeContext& node) {
  Dims kernel = node.integers("kernel_shape");
  if (kernel.empty()) fail(ErrorKind::kDamaged, "its attribute \"kernel_shape\" is missing.");
  return kernel;
}

Outputs pool(NodeContext& node, ValueId x, Pool::Kind kind,
             Pool::Indices indices = Pool::Indices::kNone) {
  Window window = window_of(node);
  // The automatic paddings fix the output's size themselves.
  window.ceil_mode = node.flag("ceil_mode") && window.padding == Window::Padding::kExplicit &&
                     node.text("auto_pad", "") != "VALID";
  return node.add(std::make_unique<Pool>(kind, kernel_of(node), std::move(window), indices), {x},
                  indices == Pool::Indices::kNone ? 1 : 2);
}

Outputs max_pool(NodeContext& node) {
  const auto order =
      node.flag("storage_order") ? Pool::Indices::kColumnMajor : Pool::Indices::kRowMajor;
  return pool(node, node.input(0), Pool::Kind::kMax,
              node.wants_output(1) ? order : Pool::Indices::kNone);
}

Pool::Kind average_kind(NodeContext& node) {
  return node.flag("count_include_pad") ? Pool::Kind::kAverageWithPadding : Pool::Kind::kAverage;
}

Outputs average_pool(NodeContext& node) { return pool(node, node.input(0), average_kind(node)); }

Outputs qlinear_average_pool(NodeContext& node) {
  const std::string layout = node.flag("channels_last") ? "n.c" : "nc.";
  const ValueId codes = node.add<ops::Rearrange>({node.input(0)}, layout, "nc.");
  const ValueId real = dequantize(node, Quantized{codes, node.input(1), node.optional_input(2)});
  const ValueId means = pool(node, real, average_kind(node))[0];
  const Encoding encoding{node.dtype(codes), node.input(3), node.optional_input(4)};
  return {node.add<ops::Rearrange>({quantize(node, means, encoding)}, "nc.", layout)};
}

ValueId over_whole_image(NodeContext& node, ValueId x, Reduce::Kind kind) {
  return node.add<Reduce>({x}, kind, Reduce::Default::kAfterChannels, true);
}

template <Reduce::Kind K>
Outputs global_pool(NodeContext& node) {
  return {over_whole_image(node, node.input(0), K)};
}

template <bool Global>
Outputs lp_pool(NodeContext& node) {
  const double p =
      node.opset() < 2 ? double{node.real("p", 2)} : static_cast<double>(node.integer("p", 2));
  if (!(p > 0)) fail(ErrorKind::kDamaged, "its p is {}, but must be positive.", p);
  const auto raised = [&](ValueId x, double exponent) {
    if (exponent == 1) return x;
    return node.binary(ops::Binary::Kind::kPower, x, node.number_like(exponent, x));
  };
  const ValueId powers = raised(node.unary(ops::Unary::Kind::kAbs, node.input(0)), p);
  return {raised(Global ? over_whole_image(node, powers, Reduce::Kind::kSum)
                        : pool(node, powers, Pool::Kind::kSum)[0],
                 1 / p)};
}

Outputs response_norm(NodeContext& node) {
  auto op = std::make_unique<ops::ResponseNorm>();
  op->size = node.integer("size");
  if (op->size < 1) fail(ErrorKind::kDamaged, "its size is {}, but must be positive.", op->size);
  op->alpha = node.real("alpha", op->alpha);
  op->beta = node.real("beta", op->beta);
  op->bias = node.real("bias", op->bias);
  return node.add(std::move(op), {node.input(0)}, 1);
}

Outputs max_unpool(NodeContext& node) {
  return {node.add<ops::MaxUnpool>({node.input(0), node.input(1), node.optional_input(2)},
                                   kernel_of(node), window_of(node))};
}

Outputs col2im(NodeContext& node) {
  return {node.add<ops::Fold>({node.input(0), node.input(1), node.input(2)}, window_of(node))};
}

constexpr Lowering kPoolLowerings[] = {
    {"AveragePool", average_pool},
    {"Col2Im", col2im},
    {"GlobalAveragePool", global_pool<Reduce::Kind::kMean>},
    {"GlobalLpPool", lp_pool<true>},
    {"GlobalMaxPool", global_pool<Reduce::Kind::kMax>},
    {"LRN", response_norm},
    {"LpPool", lp_pool<false>},
    {"MaxPool", max_pool},
    {"MaxUnpool", max_unpool, kAnyType},
    {"com.microsoft::QLinearAveragePool", qlinear_average_pool},
};

}  // namespace

std::span<const Lowering> pool_lowerings() { return kPoolLowerings; }

}  // namespace rush::formats::onnx

// Quantised operators, of the default domain and of com.microsoft.

#include "base/limits.h"
#include "formats/composed/norms.h"
#include "formats/onnx/lowerings.h"
#include "formats/onnx/tensor_reader.h"
#include "formats/onnx/window_attributes.h"
#include "formats/quantized.h"
#include "ops/align.h"
#include "ops/block_formats.h"
#include "ops/packing.h"
#include "ops/quantize.h"

namespace rush::formats::onnx {
namespace {

using ops::Binary;
using ops::Reduce;

DType stated_dtype(NodeContext& node, std::string_view attribute, DType fallback) {
  const int64_t number = node.integer(attribute, 0);
  return number != 0 ? dtype_from_onnx(number) : fallback;
}

void check_zero_point(NodeContext& node, ValueId zero_point, DType codes) {
  if (zero_point == kAbsent || codes == DType::kUnknown) return;
  const DType dtype = node.dtype(zero_point);
  if (dtype != codes && dtype != DType::kUnknown) {
    fail(ErrorKind::kDamaged, "a zero point is {}, but its quantised tensor is {}.",
         dtype_name(dtype), dtype_name(codes));
  }
}

// The places of a quantised value's parts among a node's inputs.
struct Places {
  static constexpr size_t kNone = SIZE_MAX;

  size_t codes;
  size_t scale = codes + 1;
  size_t zero_point = codes + 2;
};

Quantized quantized_input(NodeContext& node, const Places& places) {
  const Quantized value{node.input(places.codes),
                        places.scale != Places::kNone ? node.input(places.scale) : kAbsent,
                        node.optional_input(places.zero_point)};
  check_zero_point(node, value.zero_point, node.dtype(value.codes));
  return value;
}

// From a scale at `index`, and the zero point after it. Without one, the type is that of `like`.
Encoding output_encoding(NodeContext& node, size_t index, ValueId like) {
  const ValueId zero_point = node.optional_input(index + 1);
  return {node.dtype(zero_point != kAbsent ? zero_point : like), node.input(index), zero_point};
}

ops::Granularity granularity_of(NodeContext& node) {
  const ops::Granularity granularity{node.integer("axis", 1), node.integer("block_size", 0)};
  if (granularity.block < 0) fail(ErrorKind::kDamaged, "its block size is {}.", granularity.block);
  return granularity;
}

// The type that a scale stands for.
DType arithmetic_of(DType scale) {
  if (scale == DType::kInt32) return DType::kFloat64;
  return scale == DType::kFloat8E8M0 ? DType::kFloat32 : scale;
}

Outputs quantize_linear(NodeContext& node) {
  const ValueId zero_point = node.optional_input(2);
  const ops::Quantize::Target target{
      stated_dtype(node, "output_dtype",
                   zero_point != kAbsent ? node.dtype(zero_point) : DType::kUint8),
      stated_dtype(node, "precision", arithmetic_of(node.dtype(node.input(1)))),
      {.saturate = node.flag("saturate", true)}};
  check_zero_point(node, zero_point, target.dtype);
  return {node.add<ops::Quantize>({node.input(0), node.input(1), zero_point}, target,
                                  granularity_of(node))};
}

Outputs dequantize_linear(NodeContext& node) {
  const Quantized value = quantized_input(node, {0});
  const ValueId real =
      node.add<ops::Dequantize>({value.codes, value.scale, value.zero_point}, granularity_of(node));
  return {
      node.cast(real, stated_dtype(node, "output_dtype", arithmetic_of(node.dtype(value.scale))))};
}

Outputs dequantize_packed(NodeContext& node) {
  constexpr std::string_view kFamily = "gguf:";
  const std::string_view name = node.text("format", "");
  const ops::BlockFormat* format =
      name.starts_with(kFamily) ? ops::find_block_format(name.substr(kFamily.size())) : nullptr;
  if (format == nullptr) fail(ErrorKind::kDamaged, "its format {} does not exist.", quote(name));
  if (format->decode == nullptr) {
    fail(ErrorKind::kUnsupported, "with format {}, which needs a codebook", quote(name));
  }
  const ValueId real =
      node.add<ops::DecodeBlocks>({node.input(0)}, *format, node.integers("shape"));
  return {node.cast(real, stated_dtype(node, "output_dtype", DType::kFloat32))};
}

Outputs dynamic_quantize_linear(NodeContext& node) {
  const Quantized value = quantize_to_fit(node, node.input(0));
  return {value.codes, value.scale, value.zero_point};
}

Outputs matmul_integer(NodeContext& node) {
  const Quantized a = quantized_input(node, {0, Places::kNone, 2});
  const Quantized b = quantized_input(node, {1, Places::kNone, 3});
  return {multiply(node, a, b).values};
}

Outputs qlinear_matmul(NodeContext& node) {
  const Quantized a = quantized_input(node, {0});
  const Sums sums = multiply(node, a, quantized_input(node, {3}));
  return {requantize(node, sums, output_encoding(node, 6, a.codes))};
}

Sums convolve_inputs(NodeContext& node, const Places& input, const Places& weights) {
  node.ignore("kernel_shape");
  return convolve(node, quantized_input(node, input), quantized_input(node, weights),
                  window_of(node), node.integer("group", 1));
}

Outputs conv_integer(NodeContext& node) {
  return {convolve_inputs(node, {0, Places::kNone, 2}, {1, Places::kNone, 3}).values};
}

Outputs qlinear_conv(NodeContext& node) {
  Sums sums = convolve_inputs(node, {0}, {3});
  if (const ValueId bias = node.optional_input(8); bias != kAbsent) {
    sums.values = node.plus(sums.values, node.add<ops::Align>({bias, sums.values}, 1));
  }
  return {requantize(node, sums, output_encoding(node, 6, node.input(0)))};
}

ValueId plus_optional_input(NodeContext& node, ValueId value, size_t index) {
  const ValueId addend = node.optional_input(index);
  return addend != kAbsent ? node.plus(value, addend) : value;
}

Outputs dynamic_quantize_matmul(NodeContext& node) {
  const Quantized a = quantize_to_fit(node, node.input(0));
  const Sums sums = multiply(node, a, quantized_input(node, {1}));
  return {plus_optional_input(node, dequantize(node, sums), 4)};
}

Outputs matmul_integer_to_float(NodeContext& node) {
  const Sums sums =
      multiply(node, quantized_input(node, {0, 2, 4}), quantized_input(node, {1, 3, 5}));
  return {plus_optional_input(node, dequantize(node, sums), 6)};
}

Outputs qgemm(NodeContext& node) {
  const auto matrix = [&](size_t index, std::string_view transposed) {
    Quantized value = quantized_input(node, {index});
    if (node.flag(transposed)) value.codes = node.swap_last_two(value.codes);
    return value;
  };
  Quantized a = matrix(0, "transA");
  a.scale = node.times(a.scale, node.number_like(node.real("alpha", 1), a.scale));
  Sums sums = multiply(node, a, matrix(3, "transB"));
  sums.values = plus_optional_input(node, sums.values, 6);
  if (node.optional_input(7) == kAbsent) return {dequantize(node, sums)};
  return {requantize(node, sums, output_encoding(node, 7, a.codes))};
}

// The weights are [N, blocks, bytes of a block], quantised in blocks along K.
Outputs matmul_nbits(NodeContext& node) {
  const int64_t depth = node.integer("K");
  const int64_t outputs = node.integer("N");
  const int64_t bits = node.integer("bits", 4);
  const int64_t block = node.integer("block_size");
  const auto within = [](int64_t value, int64_t most) { return value >= 1 && value <= most; };
  if (!within(bits, 8) || !within(block, limits::kElements) || !within(depth, limits::kElements)) {
    fail(ErrorKind::kDamaged, "K={}, bits={} and block_size={} are not valid.", depth, bits, block);
  }
  node.ignore("accuracy_level");  // the least that is asked for
  if (node.optional_input(4) != kAbsent) fail(ErrorKind::kUnsupported, "with g_idx");

  const int64_t blocks = ceil_div(depth, block);
  const auto rows = [&](ValueId value) { return node.reshape(value, node.ints({outputs, -1})); };
  const auto unpacked = [&](ValueId bytes, int64_t count) {
    return node.add<ops::Unpack>({rows(bytes), node.index(count)},
                                 ops::CodePacking{int64_t{1} << bits});
  };
  ValueId zero_points = node.optional_input(3);
  if (zero_points == kAbsent) {
    zero_points = node.index(int64_t{1} << (bits - 1));
  } else {
    zero_points =
        is_floating(node.dtype(zero_points)) ? rows(zero_points) : unpacked(zero_points, blocks);
  }
  const ValueId codes =
      node.slice(unpacked(node.input(1), blocks * block), 1, node.ints({0}), node.ints({depth}));
  const ValueId weights = node.add<ops::Dequantize>({codes, rows(node.input(2)), zero_points},
                                                    ops::Granularity{1, block});
  return {plus_optional_input(node, node.matmul(node.input(0), node.swap_last_two(weights)), 5)};
}

// Indices as one list of places from 0 on, and which of them were within the axis to begin with.
struct ClampedIndices {
  ValueId places;
  ValueId inside;
};

ClampedIndices clamp_indices(Composer& c, ValueId indices, ValueId size) {
  const ValueId stated = c.reshape(c.cast(indices, DType::kInt64), c.ints({-1}));
  const ValueId counted = c.plus(stated, c.where(c.less(stated, c.index(0)), size, c.index(0)));
  const ValueId places =
      c.binary(Binary::Kind::kMin, c.binary(Binary::Kind::kMax, counted, c.index(0)),
               c.minus(size, c.index(1)));
  return {places, c.equal(places, counted)};
}

// A table that is quantised in blocks along one axis, and gathered from along one.
struct BlockTable {
  int64_t gather_axis;
  int64_t block_axis;
  int64_t block;
  int64_t bits;  // of a code that is packed along the last axis; 0 if they come one by one
};

BlockTable block_table_of(NodeContext& node) {
  const DType dtype = node.dtype(node.input(0));
  if (is_floating(dtype)) fail(ErrorKind::kUnsupported, "with {} data", dtype_name(dtype));
  const bool packed = dtype == DType::kUint8;
  const BlockTable table{node.integer("gather_axis", 0), node.integer("quantize_axis", 1),
                         node.integer("block_size", 128), packed ? node.integer("bits", 4) : 0};
  node.ignore("bits");
  if (table.block < 1) fail(ErrorKind::kDamaged, "its block size is {}.", table.block);
  if (packed &&
      (table.gather_axis != 0 || (table.bits != 2 && table.bits != 4 && table.bits != 8))) {
    fail(ErrorKind::kDamaged,
         "gather_axis={} and bits={} are not valid: uint8 data takes axis 0, and 2, 4 or 8 bits.",
         table.gather_axis, table.bits);
  }
  return table;
}

// Only what is gathered is ever unpacked or made real.
ValueId real_slices(NodeContext& node, const BlockTable& table, ValueId places) {
  const auto unpacked = [&](ValueId bytes, ValueId count) {
    return node.add<ops::Unpack>({bytes, count}, ops::CodePacking{int64_t{1} << table.bits});
  };
  const bool packed = table.bits != 0;
  ValueId codes = node.gather(node.input(0), places, table.gather_axis);
  if (packed) codes = unpacked(codes, node.times(node.size(codes, -1), node.index(8 / table.bits)));

  // Where the two axes are one, the index chooses the block; otherwise the place in the slice does.
  const ValueId axes = node.range(node.shape(node.shape(codes)));
  const auto resolved = [&](int64_t axis) { return node.gather(axes, node.index(axis), 0); };
  const ValueId same = node.equal(resolved(table.gather_axis), resolved(table.block_axis));
  const ValueId block = node.index(table.block);
  const ValueId rows = node.over(places, node.where(same, block, node.index(1)));
  const ValueId columns = node.over(node.range(node.size(codes, table.block_axis)),
                                    node.where(same, node.index(1), block));
  const auto for_each_code = [&](ValueId parameters) {
    return node.gather(parameters, columns, table.block_axis);
  };

  const ValueId scales = node.gather(node.input(2), rows, table.gather_axis);
  ValueId zero_points = node.optional_input(3);
  check_zero_point(node, zero_points, node.dtype(node.input(0)));
  if (zero_points != kAbsent) {
    zero_points = node.gather(zero_points, rows, table.gather_axis);
    zero_points =
        for_each_code(packed ? unpacked(zero_points, node.size(scales, -1)) : zero_points);
  } else if (packed) {
    zero_points = node.index(int64_t{1} << (table.bits - 1));
  }
  return node.add<ops::Dequantize>({codes, for_each_code(scales), zero_points},
                                   ops::Granularity{table.block_axis, 1});
}

// Unlike in a Gather, an index outside the table gives zeros.
Outputs gather_block_quantized(NodeContext& node) {
  const BlockTable table = block_table_of(node);
  const int64_t axis = table.gather_axis;
  const ClampedIndices indices = clamp_indices(node, node.input(1), node.size(node.input(0), axis));
  const ValueId real = real_slices(node, table, indices.places);
  const ValueId kept = node.where(node.add<ops::Align>({indices.inside, real}, axis), real,
                                  node.number_like(0, real));
  const ValueId later_axes = node.crop(node.shape(real, axis), 0, 1, Composer::kEnd);
  const ValueId shape =
      node.concat({node.shape(real, 0, axis), node.shape(node.input(1)), later_axes});
  return {node.cast(node.reshape(kept, shape), node.dtype(node.input(2)))};
}

// The rest compute in float32, between quantised inputs and a quantised output.

ValueId real_input(NodeContext& node, size_t index) {
  return dequantize(node, quantized_input(node, {index}));
}

Outputs encoded(NodeContext& node, ValueId real, size_t scale_index) {
  return {quantize(node, real, output_encoding(node, scale_index, node.input(0)))};
}

template <Binary::Kind K>
Outputs qlinear_binary(NodeContext& node) {
  const ValueId a = real_input(node, 0);
  return encoded(node, node.binary(K, a, real_input(node, 3)), 6);
}

Outputs qlinear_sigmoid(NodeContext& node) {
  return encoded(node, node.activate(real_input(node, 0), {kernels::Function::kSigmoid}), 3);
}

Outputs qlinear_leaky_relu(NodeContext& node) {
  const kernels::Activation leaky{kernels::Function::kLeakyRelu, node.real("alpha", 0.01F)};
  return encoded(node, node.activate(real_input(node, 0), leaky), 3);
}

Outputs qlinear_softmax(NodeContext& node) {
  using Extent = ops::Softmax::Extent;
  const Extent extent = node.integer("opset") < 13 ? Extent::kFromAxisOn : Extent::kOneAxis;
  return encoded(
      node,
      softmax(node, real_input(node, 0), node.integer("axis", -1), /*logarithm=*/false, extent), 3);
}

Outputs qlinear_global_average_pool(NodeContext& node) {
  const ValueId input = real_input(node, 0);
  ValueId axes = kAbsent;
  if (node.flag("channels_last")) {
    const ValueId all_axes = node.range(node.shape(node.shape(input)));
    axes = node.slice(all_axes, 0, node.ints({1}), node.ints({-1}));
  }
  return encoded(
      node,
      node.add<Reduce>({input, axes}, Reduce::Kind::kMean, Reduce::Default::kAfterChannels, true),
      3);
}

Outputs qlinear_concat(NodeContext& node) {
  const Encoding encoding = output_encoding(node, 0, node.input(2));
  std::vector<ValueId> parts;
  for (size_t i = 2; i < node.input_count(); i += 3) {
    parts.push_back(quantize(node, real_input(node, i), encoding));
  }
  return {node.concat(std::move(parts), node.integer("axis"))};
}

constexpr Lowering kQuantizedLowerings[] = {
    {"ConvInteger", conv_integer},
    {"DequantizeLinear", dequantize_linear, kAnyType},
    {"DequantizePacked", dequantize_packed},
    {"DynamicQuantizeLinear", dynamic_quantize_linear},
    {"MatMulInteger", matmul_integer},
    {"QLinearConv", qlinear_conv},
    {"QLinearMatMul", qlinear_matmul},
    {"QuantizeLinear", quantize_linear, kAnyType},
    {"com.microsoft::DequantizeLinear", dequantize_linear, kAnyType},
    {"com.microsoft::DynamicQuantizeMatMul", dynamic_quantize_matmul},
    {"com.microsoft::GatherBlockQuantized", gather_block_quantized, kAnyType},
    {"com.microsoft::MatMulIntegerToFloat", matmul_integer_to_float},
    {"com.microsoft::MatMulNBits", matmul_nbits},
    {"com.microsoft::QGemm", qgemm},
    {"com.microsoft::QLinearAdd", qlinear_binary<Binary::Kind::kAdd>},
    {"com.microsoft::QLinearConcat", qlinear_concat},
    {"com.microsoft::QLinearGlobalAveragePool", qlinear_global_average_pool},
    {"com.microsoft::QLinearLeakyRelu", qlinear_leaky_relu},
    {"com.microsoft::QLinearMul", qlinear_binary<Binary::Kind::kMultiply>},
    {"com.microsoft::QLinearSigmoid", qlinear_sigmoid},
    {"com.microsoft::QLinearSoftmax", qlinear_softmax},
    {"com.microsoft::QuantizeLinear", quantize_linear, kAnyType},
};

}  // namespace

std::span<const Lowering> quantized_lowerings() { return kQuantizedLowerings; }

}  // namespace rush::formats::onnx

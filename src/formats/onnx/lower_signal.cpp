// Fourier transforms, windows and mel weights.

#include <numbers>

#include "formats/onnx/lowerings.h"
#include "formats/onnx/tensor_reader.h"
#include "ops/signal.h"

namespace rush::formats::onnx {
namespace {

Outputs dft(NodeContext& node) {
  ValueId axis = node.opset() < 20 ? node.index(node.integer("axis", 1)) : node.optional_input(2);
  if (axis == kAbsent) axis = node.index(-2);
  return {node.add<ops::Dft>({node.input(0), axis, node.optional_input(1)}, node.flag("inverse"),
                             node.flag("onesided"))};
}

Outputs stft(NodeContext& node) {
  // PyTorch's exporters leave out the last axis of a real signal.
  const ValueId padded_shape = node.concat({node.shape(node.input(0)), node.ints({1})});
  const ValueId signal = node.reshape(node.input(0), node.crop(padded_shape, 0, 0, 3));
  const ValueId window = node.optional_input(2);
  ValueId length = node.optional_input(3);
  if (length == kAbsent) length = window != kAbsent ? node.shape(window) : node.size(signal, 1);
  // Rounded products with the window now and then cancel exactly in a faint bin, and a vocoder that
  // takes its phase as atan(imaginary / real) then gives NaN throughout.
  const DType dtype = node.dtype(signal);
  const bool widen = dtype == DType::kFloat32 && window != kAbsent && node.dtype(window) == dtype;
  const auto wide = [&](ValueId value) {
    return widen ? node.cast(value, DType::kFloat64) : value;
  };
  ValueId frames = node.add<ops::Frames>({wide(signal), length, node.input(1)}, 1);
  if (window != kAbsent) {
    const ValueId column = node.concat({node.size(frames, 2), node.ints({1})});
    frames = node.times(frames, node.reshape(wide(window), column));
  }
  const ValueId spectra =
      node.add<ops::Dft>({frames, node.index(2)}, /*backwards=*/false, node.flag("onesided", true));
  return {node.cast(spectra, dtype)};
}

ValueId as_output_type(NodeContext& node, ValueId value) {
  return node.cast(value, dtype_from_onnx(node.integer("output_datatype", 1)));
}

// The sum over k of weights[k] * cos(k * angle), for one turn of the angle.
Outputs cosine_window(NodeContext& node, std::initializer_list<double> weights) {
  const auto number = [&](double value) { return node.number(value, DType::kFloat64); };
  const ValueId size = node.cast(node.input(0), DType::kFloat64);
  const ValueId period = node.flag("periodic", true) ? size : node.minus(size, number(1));
  const ValueId turns = node.over(node.range(size), period);
  ValueId sum = number(0);
  for (double harmonic = 0; const double weight : weights) {
    const ValueId angles = node.times(turns, number(2 * std::numbers::pi * harmonic++));
    sum = node.plus(sum, node.times(node.unary(ops::Unary::Kind::kCos, angles), number(weight)));
  }
  return {as_output_type(node, sum)};
}

Outputs hann_window(NodeContext& node) { return cosine_window(node, {0.5, -0.5}); }

Outputs hamming_window(NodeContext& node) {
  if (node.opset() < 29) return cosine_window(node, {25.0 / 46, -21.0 / 46});
  return cosine_window(node, {node.real("alpha", 0.54F), -node.real("beta", 0.46F)});
}

Outputs blackman_window(NodeContext& node) { return cosine_window(node, {0.42, -0.5, 0.08}); }

Outputs mel_weight_matrix(NodeContext& node) {
  return {as_output_type(
      node, node.add<ops::MelWeights>({node.input(0), node.input(1), node.input(2),
                                       node.widen(node.input(3)), node.widen(node.input(4))}))};
}

constexpr Lowering kSignalLowerings[] = {
    {"BlackmanWindow", blackman_window},
    {"DFT", dft},
    {"HammingWindow", hamming_window},
    {"HannWindow", hann_window},
    {"MelWeightMatrix", mel_weight_matrix, kAnyType},
    {"STFT", stft},
};

}  // namespace

std::span<const Lowering> signal_lowerings() { return kSignalLowerings; }

}  // namespace rush::formats::onnx

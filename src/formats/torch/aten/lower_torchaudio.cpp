// The operators that torchaudio registers for lfilter, and so for its biquad filters.

#include "formats/torch/aten/layer_parts.h"
#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/tables.h"
#include "ops/feedback_filter.h"

namespace rush::torch {
namespace {

// `flipped` ends in the coefficient of the newest output, which is taken to be 1.
ValueId filter_recursively(Recorder& r, ValueId signal, ValueId flipped, ValueId history) {
  const ValueId weights = r.crop(flipped, -1, 0, -1);
  const ValueId shape = r.concat({r.shape(signal, 0, -1), r.shape(weights, -1)});
  return r.add<ops::FeedbackFilter>({signal, r.expand(weights, shape), r.expand(history, shape)});
}

// The third argument begins with the earlier outputs, and takes the new ones after them.
IValue filter_into_padded(Recorder& r, Arguments a) {
  const TensorRef& padded = a[2].to_tensor();
  require_floating(padded->dtype());
  expect_one_dtype(padded, {a[0], a[1]});
  const SymInt order = r.sym_size(a[1].to_tensor(), -1) - 1;
  const ValueId history = r.value(slice(r, padded, -1, 0, order));
  const ValueId outputs = filter_recursively(r, r.value(a[0]), r.value(a[1]), history);
  write_result(r, slice(r, padded, -1, order, Recorder::kEnd), outputs);
  return {};
}

// The signal is [batch, channels, length] with coefficients for each channel, or has no channels.
IValue linear_filter(Recorder& r, Arguments a) {
  const TensorRef& waveform = a[0].to_tensor();
  require_floating(waveform->dtype());
  expect_one_dtype(waveform, {a[1], a[2]});
  if (waveform->rank() == 2 && a[1].to_tensor()->rank() == 1) {
    const IValue channelled[] = {unsqueeze(r, waveform, 1), unsqueeze(r, a[1].to_tensor(), 0),
                                 unsqueeze(r, a[2].to_tensor(), 0)};
    return squeeze(r, linear_filter(r, channelled).to_tensor(), 1);
  }
  expect_rank(waveform, 3, "[batch,channels,length]");
  const ValueId leading = r.crop(r.value(a[1]), -1, 0, 1);
  const auto flipped = [&](const IValue& coefficients) {
    expect_rank(coefficients.to_tensor(), 2, "[channels,coefficients]");
    return r.crop(r.over(r.value(coefficients), leading), 1, -1, -Recorder::kEnd, -1);
  };
  const ValueId forward = flipped(a[2]);
  const ValueId signal =
      r.convolve(r.value(waveform), r.unsqueeze(forward, {1}), kAbsent,
                 {.pads = {r.sym_size(forward, 1).get() - 1, 0}}, r.sym_size(waveform, 1).get());
  return r.tensor(filter_recursively(r, signal, flipped(a[1]), r.number_like(0, signal)));
}

constexpr Row kTorchaudioRows[] = {
    {"torchaudio::_lfilter(Tensor waveform, Tensor a_coeffs, Tensor b_coeffs)", linear_filter,
     Row::kWidens},
    {"torchaudio::_lfilter_core_loop(Tensor input_signal_windows, Tensor a_coeff_flipped, "
     "Tensor padded_output_waveform)",
     filter_into_padded},
};

}  // namespace

Table torchaudio_table() { return kTorchaudioRows; }

}  // namespace rush::torch

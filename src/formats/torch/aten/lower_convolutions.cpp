// Convolutions.

#include "formats/torch/aten/layer_parts.h"
#include "formats/torch/aten/tables.h"

namespace rush::torch {
namespace {

struct ConvolutionArguments {
  IValue stride;
  IValue padding;  // a list, "same" or "valid"
  IValue dilation;
  IValue groups;
  IValue output_padding;  // None unless it is transposed
};

void set_named_padding(ops::Window& window, const std::string& name) {
  if (name == "valid") return;
  if (name != "same") {
    fail(ErrorKind::kBadInput, R"(its padding is {}, but must be "same" or "valid".)", quote(name));
  }
  if (window.strides != Dims(window.strides.size(), 1)) {
    fail(ErrorKind::kBadInput, "its padding is \"same\", so its stride must be 1, not {}.",
         to_string(window.strides));
  }
  window.padding = ops::Window::Padding::kSameUpper;
}

ops::Window convolution_window(const ConvolutionArguments& settings, size_t axes) {
  ops::Window window{.strides = for_each_axis(settings.stride, axes, "stride"),
                     .dilations = for_each_axis(settings.dilation, axes, "dilation")};
  if (settings.padding.is<std::string>()) {
    set_named_padding(window, settings.padding.to_text());
  } else {
    window.pads = on_both_sides(for_each_axis(settings.padding, axes, "padding"));
  }
  if (settings.output_padding.is_none()) return window;
  window.transposed = true;
  window.output_padding = for_each_axis(settings.output_padding, axes, "output_padding");
  return window;
}

// Small integers are summed in int32, and wrap around as they would have.
DType convolution_dtype(DType dtype) {
  if (is_floating(dtype)) return dtype;
  if (dtype == DType::kBool || dtype_size(dtype) > sizeof(int32_t)) {
    fail(ErrorKind::kUnsupported, "it is not supported on {}. Convolve in float64 instead.",
         dtype_name(dtype));
  }
  return DType::kInt32;
}

// The arguments begin with the input, the weight and the bias.
IValue convolve_with(Recorder& r, Arguments a, const ConvolutionArguments& settings) {
  const TensorRef& input = a[0].to_tensor();
  const TensorRef& weight = a[1].to_tensor();
  expect_one_dtype(input, {a[1], a[2]});
  expect_rank_from(weight, 3, "a weight of three axes or more");
  if (element_count(weight->shape_hint()) == 0) {
    fail(ErrorKind::kBadInput, "its weight of shape {} is empty.", to_string(weight->shape_hint()));
  }
  const size_t axes = weight->rank() - 2;
  const ImageBatch images(r, input, axes);
  const DType summed = convolution_dtype(input->dtype());
  const auto operand = [&](ValueId value) {
    return value == kAbsent ? value : r.cast(value, summed);
  };
  const ValueId result =
      r.convolve(operand(images.value()), operand(r.value(weight)), operand(r.value(a[2])),
                 convolution_window(settings, axes), settings.groups.to_int());
  return images.restore(r.cast(result, input->dtype()), suggests_channels_last(weight));
}

IValue convolve_forward(Recorder& r, Arguments a) {
  return convolve_with(r, a, {.stride = a[3], .padding = a[4], .dilation = a[5], .groups = a[6]});
}

IValue convolve_transposed(Recorder& r, Arguments a) {
  return convolve_with(
      r, a,
      {.stride = a[3], .padding = a[4], .dilation = a[7], .groups = a[6], .output_padding = a[5]});
}

IValue convolve_either_way(Recorder& r, Arguments a) {
  return convolve_with(r, a,
                       {.stride = a[3],
                        .padding = a[4],
                        .dilation = a[5],
                        .groups = a[8],
                        .output_padding = a[6].to_bool() ? a[7] : IValue()});
}

// The input is [time, batch, channels], and the weight [taps, inputs, outputs].
IValue convolve_time_first(Recorder& r, Arguments a) {
  expect_rank(a[0].to_tensor(), 3, "[time,batch,channels]");
  expect_rank(a[1].to_tensor(), 3, "[taps,inputs,outputs]");
  const IValue result = invoke(r, "aten::conv1d",
                               {permute(r, a[0].to_tensor(), {1, 2, 0}),
                                permute(r, a[1].to_tensor(), {2, 1, 0}), a[2], 1, a[3]});
  return r.tensor(r.transpose(r.value(result), {2, 0, 1}));
}

constexpr Row kConvolutionRows[] = {
    {"conv1d|conv2d|conv3d(Tensor input, Tensor weight, Tensor? bias=None, int[1] stride=1, "
     "int[1] padding=0, int[1] dilation=1, int groups=1)",
     convolve_forward, Row::kWidensLayer},
    {"conv1d|conv2d|conv3d|_convolution_mode(Tensor input, Tensor weight, Tensor? bias=None, "
     "int[1] stride=1, str padding=\"valid\", int[1] dilation=1, int groups=1)",
     convolve_forward, Row::kWidensLayer},
    {"conv_transpose1d|conv_transpose2d|conv_transpose3d(Tensor input, Tensor weight, "
     "Tensor? bias=None, int[1] stride=1, int[1] padding=0, int[1] output_padding=0, "
     "int groups=1, int[1] dilation=1)",
     convolve_transposed, Row::kWidensLayer},
    {"convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, "
     "int[] dilation, bool transposed, int[] output_padding, int groups)",
     convolve_either_way, Row::kWidensLayer},
    {"_convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding, "
     "int[] dilation, bool transposed, int[] output_padding, int groups, bool benchmark, "
     "bool deterministic, bool cudnn_enabled, bool allow_tf32=True)",
     convolve_either_way, Row::kWidensLayer},
    {"conv_tbc(Tensor self, Tensor weight, Tensor bias, int pad=0)", convolve_time_first},
};

}  // namespace

Table convolution_table() { return kConvolutionRows; }

}  // namespace rush::torch

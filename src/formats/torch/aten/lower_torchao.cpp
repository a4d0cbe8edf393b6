// torchao's affine quantisation, which has a scale for each block of any shape.

#include <limits>

#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/quantization.h"
#include "formats/torch/aten/shaping.h"
#include "formats/torch/aten/tables.h"
#include "formats/torch/aten/term.h"

namespace rush::torch {
namespace {
namespace lower_torchao {

class Blocks {
 public:
  Blocks(Recorder& r, const IValue& tensor, const IValue& block_size)
      : r_(r), block_(block_size.to_sizes()) {
    const Sizes sizes = r.sym_sizes(tensor.to_tensor());
    for (size_t axis = 0; axis < sizes.size() && block_.size() == sizes.size(); ++axis) {
      if (block_[axis] <= 0 || modulo(sizes[axis], block_[axis]) != 0) break;
      counts_.push_back(spans(axis, sizes) ? 1 : floor_divide(sizes[axis], block_[axis]));
      if (!spans(axis, sizes)) varying_.push_back(static_cast<int64_t>(axis));
    }
    if (counts_.size() != block_.size() || counts_.size() != sizes.size()) {
      fail(ErrorKind::kBadInput, "blocks of {} do not make a tensor of shape {}.",
           describe_sizes(block_), describe_sizes(sizes));
    }
  }

  // The shape of a tensor with an element for each block.
  const Sizes& counts() const { return counts_; }
  // The same without the axes that a block spans.
  Sizes varying_counts() const {
    Sizes counts;
    for (const int64_t axis : varying_) counts.push_back(counts_[axis]);
    return counts;
  }

  Term reduced(const Term& x, ops::Reduce::Kind kind) const {
    Sizes split;
    Dims within;
    for (size_t axis = 0; axis < block_.size(); ++axis) {
      split.insert(split.end(), {counts_[axis], block_[axis]});
      within.push_back(std::ssize(split) - 1);
    }
    return {r_, r_.reduce(kind, x.reshaped(split).id(), within, false)};
  }

  // In the simplest granularity that serves.
  Coding coding(const IValue& scale, const IValue& zero_point, DType codes) const {
    const bool per_channel = varying_.size() == 1 && block_[varying_[0]] == 1;
    const bool simple = varying_.empty() || per_channel;
    const int64_t last = simple ? 0 : last_long_axis();
    const auto shaped = [&](const IValue& given) {
      if (given.is_none()) return given;
      IValue numbers = reshape(r_, given.to_tensor(), simple ? varying_counts() : counts_);
      for (int64_t axis = 0; axis < last; ++axis) {
        if (block_[axis] != 1)
          numbers = invoke(r_, "aten::repeat_interleave", {numbers, block_[axis], axis});
      }
      return numbers;
    };
    ops::Granularity extent = ops::kWholeTensor;
    if (per_channel) extent = {.axis = varying_[0]};
    if (!simple) extent = {.axis = last, .block = block_[last].get()};
    return {shaped(scale).to_tensor(), zero_points_for(r_, shaped(zero_point), codes), extent};
  }

 private:
  bool spans(size_t axis, const Sizes& sizes) const {
    return block_[axis] != 1 && block_[axis] == sizes[axis];
  }

  int64_t last_long_axis() const {
    int64_t axis = std::ssize(block_) - 1;
    while (axis > 0 && block_[axis] == 1) --axis;
    return axis;
  }

  Recorder& r_;
  Sizes block_;
  Sizes counts_;
  Dims varying_;  // the axes that a block does not span
};

// `a` is the dtype, quant_min and quant_max.
CodeRange stated_range(Arguments a) {
  const CodeRange all = CodeRange::of(real_dtype(a[0].to_int()));
  return all.between(a[1].is_none() ? all.least : a[1].to_int(),
                     a[2].is_none() ? all.most : a[2].to_int());
}

IValue quantize(Recorder& r, Arguments a) {
  const CodeRange range = stated_range(a.subspan(4));
  const TensorRef real = r.tensor_like(r.widen(r.value(a[0])), a[0].to_tensor());
  return encode(r, real, Blocks(r, a[0], a[1]).coding(a[2], a[3], range.dtype), range);
}

IValue dequantize(Recorder& r, Arguments a) {
  const TensorRef& codes = a[0].to_tensor();
  const Coding coding = Blocks(r, a[0], a[1]).coding(a[2], a[3], codes->dtype());
  const ValueId real = decode(r, r.value(codes), coding);
  return r.tensor_like(convert(r, real, real_dtype(a[7].to_int())), codes);
}

IValue choose(Recorder& r, Arguments a) {
  const Term input(r, a[0]);
  require_floating(input.dtype());
  const Blocks blocks(r, a[0], a[2]);
  const CodeRange range = stated_range(a.subspan(3));
  const auto least = static_cast<double>(range.least);
  const auto most = static_cast<double>(range.most);
  const Term low = blocks.reduced(input.widened(), ops::Reduce::Kind::kMin).at_most(0.);
  const Term high = blocks.reduced(input.widened(), ops::Reduce::Kind::kMax).at_least(0.);
  const std::string& mapping = a[1].to_text();
  const bool asymmetric = mapping == "ASYMMETRIC";
  const auto unbounded_scale = [&] {
    if (asymmetric) return (high - low) / (most - least);
    if (mapping == "SYMMETRIC") return high.at_least(-low) / ((most - least) / 2);
    if (mapping == "SYMMETRIC_NO_CLIPPING_ERR") return (high / most).at_least(low / least);
    fail(ErrorKind::kUnsupported, "the mapping {} is not supported.", quote(mapping));
  };
  const double smallest_normal =
      input.dtype() == DType::kFloat16 ? 0x1p-14 : std::numeric_limits<float>::min();
  const Term scale =
      unbounded_scale().at_least(a[6].is_none() ? smallest_normal : a[6].to_double());
  const int64_t middle = (range.most + range.least + 1) / 2;
  const Term zero_point =
      asymmetric ? affine_zero_point(low, scale, range) : scale.filled(static_cast<double>(middle));
  const Sizes sizes = a[9].to_bool() ? blocks.counts() : blocks.varying_counts();
  const DType zero_dtype = dtype_or(a[8], asymmetric ? DType::kInt32 : input.dtype());
  return IValue::tuple({scale.as(dtype_or(a[7], input.dtype())).reshaped(sizes).tensor(),
                        zero_point.as(zero_dtype).reshaped(sizes).tensor()});
}

constexpr Row kRows[] = {
    {"torchao::choose_qparams_affine(Tensor? input, str mapping_type, int[] block_size, "
     "int target_dtype, Scalar? quant_min=None, Scalar? quant_max=None, float? eps=None, "
     "int? scale_dtype=None, int? zero_point_dtype=None, bool keepdim=False)",
     choose},
    {"torchao::dequantize_affine(Tensor input, int[] block_size, Tensor scale, Tensor? zero_point, "
     "int input_dtype, Scalar? quant_min=None, Scalar? quant_max=None, int output_dtype=6)",
     dequantize},
    {"torchao::quantize_affine(Tensor input, int[] block_size, Tensor scale, Tensor? zero_point, "
     "int output_dtype, Scalar? quant_min=None, Scalar? quant_max=None)",
     quantize},
};

}  // namespace lower_torchao
}  // namespace

Table torchao_table() { return lower_torchao::kRows; }

}  // namespace rush::torch

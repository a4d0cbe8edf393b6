#include "formats/torch/aten/quantized_calls.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/torch/aten/quantization.h"

namespace rush::torch {
namespace {

enum class Treatment : uint8_t {
  kMeasures,  // looks at the codes' geometry
  kCopies,    // keeps every axis, and so any scales
  kViews,     // the rest keep the one scale of their input, unless it is said
  kMoves,     // picks codes
  kPads,      // the same, with a number that becomes a code
  kComputes,  // on the real numbers
  kAssigns,   // takes the scale of its source
  kReads,     // gives no quantised tensor
  kSquashes,  // into [0, 1), which its codes span
  kBends,     // into [-1, 1), likewise
};

struct Treated {
  std::string_view names;  // each between spaces
  Treatment treatment;
};

constexpr Treated kTreatedOperators[] = {
    {" size sym_size shape dim len numel sym_numel _shape_as_tensor stride sym_stride "
     "storage_offset is_contiguous element_size is_floating_point is_complex device layout is_cpu "
     "is_cuda is_mkldnn is_nested is_sparse requires_grad ",
     Treatment::kMeasures},
    {" alias detach data clone contiguous cpu to ", Treatment::kCopies},
    {" view _unsafe_view reshape _reshape_alias view_as reshape_as flatten ravel unflatten squeeze "
     "unsqueeze transpose swapaxes swapdims t mT numpy_T permute movedim moveaxis expand expand_as "
     "broadcast_to slice select narrow diagonal unfold as_strided split split_with_sizes chunk "
     "unsafe_split unsafe_chunk tensor_split unbind ",
     Treatment::kViews},
    {" index index_select flip repeat tile repeat_interleave channel_shuffle pixel_shuffle "
     "pixel_unshuffle reflection_pad1d reflection_pad2d max_pool1d max_pool2d max_pool3d "
     "upsample_nearest2d upsample_nearest3d _upsample_nearest_exact2d _upsample_nearest_exact3d ",
     Treatment::kMoves},
    {" pad constant_pad_nd ", Treatment::kPads},
    {" relu relu6 hardtanh clamp clip threshold leaky_relu gelu prelu mean std max min sort topk "
     "avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d "
     "_adaptive_avg_pool2d _adaptive_avg_pool3d upsample_bilinear2d __interpolate __upsample "
     "__upsample_nearest __upsample_bilinear grid_sampler grid_sampler_2d cat concat concatenate "
     "stack fill masked_fill index_put dropout feature_dropout ",
     Treatment::kComputes},
    {" copy ", Treatment::kAssigns},
    {" eq ne lt le gt ge item Float FloatImplicit ", Treatment::kReads},
    {" sigmoid hardsigmoid ", Treatment::kSquashes},
    {" tanh ", Treatment::kBends},
};

std::optional<Treatment> treatment_of(std::string_view name) {
  if (!name.starts_with("aten::") && !name.starts_with("prim::")) return std::nullopt;
  if (name.ends_with('_')) name.remove_suffix(1);
  const std::string word = fmt::format(" {} ", name.substr(name.rfind(':') + 1));
  for (const Treated& operators : kTreatedOperators) {
    if (operators.names.find(word) != std::string_view::npos) return operators.treatment;
  }
  return std::nullopt;
}

class QuantizedCall {
 public:
  QuantizedCall(Recorder& r, std::string_view name, Arguments positional,
                std::span<const Keyword> keywords)
      : r_(r),
        name_(name),
        positional_(positional.begin(), positional.end()),
        keywords_(keywords.begin(), keywords.end()) {}

  // Its result, which is written nowhere.
  IValue make(Treatment treatment) {
    if (treatment == Treatment::kReads) return on_reals();
    const IValue first = positional_[0].is<ListRef>() ? positional_[0].items()[0] : positional_[0];
    const Quantized& self = first.to_quantized();
    if (treatment > Treatment::kCopies || self.codes_per_byte() > 1) per_tensor(first);
    const DType dtype = self.codes()->dtype();
    switch (treatment) {
      case Treatment::kMeasures:
        return on_codes();
      case Treatment::kCopies:
        name_plain_dtype(dtype);
        return coded_like(self, on_codes());
      case Treatment::kPads:
        encode_filling(self);
        [[fallthrough]];
      case Treatment::kViews:
      case Treatment::kMoves:
        return coded_like(self, on_codes());
      case Treatment::kAssigns:
        if (positional_.size() > 1 && positional_[1].is<Quantized>()) {
          const Quantized source = per_tensor(positional_[1]);
          positional_[1] = source.codes();
          require_codes(source.codes(), dtype);
          return coded_like(source, on_codes());
        }
        return encoded(on_reals(), Coding::of(self), dtype);
      case Treatment::kSquashes:
        return encoded(on_reals(), spanning_coding(dtype, 1), dtype);
      case Treatment::kBends:
        return encoded(on_reals(), spanning_coding(dtype, 2), dtype);
      default:
        return drops_nothing() ? first : encoded(on_reals(), Coding::of(self), dtype);
    }
  }

 private:
  IValue call() const { return Operator(name_).call(r_, positional_, keywords_); }

  IValue on_codes() {
    // A second tensor that only lends its sizes may be quantised too.
    const size_t count = name_.ends_with("_as") ? positional_.size() : 1;
    for (IValue& argument : std::span(positional_).first(count)) {
      if (const auto* tensor = argument.as<Quantized>()) argument = tensor->codes();
    }
    return call();
  }

  IValue on_reals() {
    const auto real = [&](const IValue& item) {
      return item.is<Quantized>() ? IValue(dequantized(r_, item.to_quantized())) : item;
    };
    for (IValue& argument : positional_) {
      if (!argument.is<ListRef>()) {
        argument = real(argument);
      } else if (holds_quantized(argument)) {
        std::vector<IValue> items;
        for (const IValue& item : argument.items()) items.push_back(real(item.to_quantized()));
        argument = IValue::list(std::move(items));
      }
    }
    return call();
  }

  bool drops_nothing() const {
    return name_.ends_with("dropout") && positional_.size() == 3 && positional_[2].is<bool>() &&
           !positional_[2].to_bool();
  }

  // `to` may name the tensor's own dtype.
  void name_plain_dtype(DType codes) {
    const auto rename = [&](IValue& argument) {
      if (argument.is<SymInt>() && argument.to_int() == quantized_type_number({codes}))
        argument = scalar_type_number({codes});
    };
    std::ranges::for_each(positional_, rename);
    std::ranges::for_each(keywords_, rename, &Keyword::value);
  }

  void encode_filling(const Quantized& self) {
    const bool has_mode = name_ == "aten::pad";
    IValue filling = take_argument(has_mode ? 3 : 2, "value");
    const IValue mode = has_mode ? take_argument(2, "mode") : IValue();
    if (!mode.is_none()) keywords_.push_back({"mode", mode});
    if (mode.is_none() || mode.to_text() == "constant") {
      const TensorRef real =
          r_.tensor(r_.number(filling.is_none() ? 0 : filling.to_double(), DType::kFloat32));
      const Quantized code = quantized_as(r_, real, Coding::of(self), self.codes()->dtype());
      filling = r_.read(r_.value(code.codes())).to_ints()[0];
    }
    keywords_.push_back({"value", filling});
  }

  // Removes the last of the positional arguments, or a keyword. None if it is not given.
  IValue take_argument(size_t place, std::string_view name) {
    IValue taken;
    if (positional_.size() == place + 1) {
      taken = std::move(positional_.back());
      positional_.pop_back();
    } else if (const auto named = std::ranges::find(keywords_, name, &Keyword::name);
               named != keywords_.end()) {
      taken = std::move(named->value);
      keywords_.erase(named);
    }
    return taken;
  }

  // All codes, for a range of that width which ends at 1. int32's zero point is always 0.
  Coding spanning_coding(DType dtype, int width) const {
    const CodeRange range = CodeRange::of(dtype);
    const int64_t count = range.most - range.least + 1;
    const int64_t zero_point = dtype == DType::kInt32 ? 0 : range.most + 1 - count / width;
    return whole_coding(r_, width / static_cast<double>(count), zero_point, dtype);
  }

  static void require_codes(const TensorRef& tensor, DType codes) {
    if (tensor->dtype() == codes) return;
    fail(ErrorKind::kBadInput, "it cannot change the dtype of a quantised tensor. Dequantise it.");
  }

  static IValue coded_like(const Quantized& model, const IValue& codes) {
    if (!codes.is<ListRef>()) {
      require_codes(codes.to_tensor(), model.codes()->dtype());
      return with_coding(codes.to_tensor(), Coding::of(model));
    }
    std::vector<IValue> items;
    for (const IValue& item : codes.items()) items.push_back(coded_like(model, item));
    return IValue::list(std::move(items));
  }

  // A second result holds indices.
  IValue encoded(const IValue& real, const Coding& coding, DType dtype) const {
    const auto* tuple = real.as<TupleRef>();
    if (tuple == nullptr) return quantized_as(r_, real.to_tensor(), coding, dtype);
    return IValue::tuple({encoded(real.items()[0], coding, dtype), real.items()[1]},
                         (*tuple)->names);
  }

  Recorder& r_;
  std::string_view name_;
  std::vector<IValue> positional_;
  std::vector<Keyword> keywords_;
};

}  // namespace

bool holds_quantized(const IValue& value) {
  return value.is<Quantized>() ||
         (value.is<ListRef>() && !value.items().empty() && value.items()[0].is<Quantized>());
}

bool works_on_quantized(std::string_view name, Arguments positional,
                        std::span<const Keyword> keywords) {
  if (std::ranges::none_of(positional, holds_quantized)) return false;
  const std::optional<Treatment> treatment = treatment_of(name);
  if (!treatment || std::ranges::count(keywords, "out", &Keyword::name) > 0) return false;
  if (name.ends_with('_')) return positional[0].is<Quantized>();
  // Of two tensors, these are the element-wise operators, which PyTorch lacks.
  const bool extreme = name == "aten::max" || name == "aten::min";
  if (extreme && positional.size() > 1 && positional[1].is_any_tensor()) return false;
  if (treatment == Treatment::kComputes) return holds_quantized(positional[0]);
  return treatment == Treatment::kReads || positional[0].is<Quantized>();
}

IValue call_on_quantized(Recorder& r, std::string_view name, Arguments positional,
                         std::span<const Keyword> keywords) {
  const Treatment treatment = treatment_of(name).value();
  const bool in_place = name.ends_with('_');
  if (in_place) name.remove_suffix(1);
  IValue result = QuantizedCall(r, name, positional, keywords).make(treatment);
  if (!in_place) return result;
  const Quantized& self = positional[0].to_quantized();
  const Quantized& made = result.to_quantized();
  if (treatment <= Treatment::kViews) {
    r.rebind(self.codes(), made.codes());
  } else if (made.codes() != self.codes()) {
    write_result(r, self.codes(), r.value(made.codes()));
  }
  if (made.scale() != self.scale()) self.adopt_scale(made);
  return positional[0];
}

}  // namespace rush::torch

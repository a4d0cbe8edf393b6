// The checks that torch.export leaves in a graph. Numbers are compared, not read, so that one
// recording serves all that pass.

#include "base/error.h"
#include "formats/torch/aten/tables.h"

namespace rush::torch {
namespace {

IValue assert_true(Recorder& r, Arguments a) {
  if (invoke(r, "aten::Bool", {a[0]}).to_bool()) return {};
  const std::string& message = a[1].to_text();
  fail(ErrorKind::kBadInput, "a check in the model fails{}{}", message.empty() ? "." : ": ",
       printable(message));
}

IValue assert_in_range(const SymInt& number, const IValue& least, const IValue& most) {
  if (!least.is_none() && number < least.to_sym()) {
    fail(ErrorKind::kBadInput, "a value is {}, but the model takes at least {}.", number.hint(),
         least.to_sym().hint());
  }
  if (!most.is_none() && number > most.to_sym()) {
    fail(ErrorKind::kBadInput, "a value is {}, but the model takes at most {}.", number.hint(),
         most.to_sym().hint());
  }
  return {};
}

IValue constrain_range(Recorder& /*r*/, Arguments a) {
  return assert_in_range(a[0].to_sym(), a[1], a[2]);
}

IValue constrain_size_range(Recorder& /*r*/, Arguments a) {
  return assert_in_range(a[0].to_sym(), a[1].is_none() ? IValue(0) : a[1], a[2]);
}

// Strides, devices and layouts change no answer here, and are let through.
IValue assert_metadata(Recorder& r, Arguments a) {
  const auto* complex = a[0].as<Complex>();
  const TensorRef& tensor = complex != nullptr ? complex->pairs : a[0].to_tensor();
  if (!a[3].is_none()) {
    const ScalarType wanted = scalar_type(a[3].to_int());
    if (wanted.dtype != tensor->dtype() || wanted.complex != (complex != nullptr)) {
      fail(ErrorKind::kBadInput, "a tensor is {}{}, but the model was exported for {}{}.",
           complex != nullptr ? "complex " : "", dtype_name(tensor->dtype()),
           wanted.complex ? "complex " : "", dtype_name(wanted.dtype));
    }
  }
  if (a[1].is_none()) return {};
  Sizes sizes = r.sym_sizes(tensor);
  if (complex != nullptr) sizes.pop_back();
  if (sizes != a[1].to_sizes()) {
    fail(ErrorKind::kBadInput, "a tensor has shape {}, but the model was exported for {}.",
         to_string(DimSpan(tensor->shape_hint()).first(sizes.size())), to_string(a[1].to_ints()));
  }
  return {};
}

// The functional forms pass on a token, which only keeps them in order.
template <Recorder::Lowering Check>
IValue check_with_token(Recorder& r, Arguments a) {
  Check(r, a);
  return a.back();
}

constexpr Row kAssertionRows[] = {
    {"_assert_async(Tensor self, str assert_msg=\"\")", assert_true},
    {"_assert_scalar(Scalar self, str assert_msg)", assert_true},
    {"sym_constrain_range(Scalar size, *, int? min=None, int? max=None)", constrain_range},
    {"sym_constrain_range_for_size(Scalar size, *, int? min=None, int? max=None)",
     constrain_size_range},
    {"_assert_tensor_metadata(Any a, int[]? size=None, int[]? stride=None, int? dtype=None, *, "
     "Device? device=None, int? layout=None)",
     assert_metadata},
    {"_functional_assert_async(Tensor self, str assert_msg, Tensor? dep_token)",
     check_with_token<assert_true>},
    {"_functional_assert_scalar(Scalar self, str assert_msg, Tensor? dep_token)",
     check_with_token<assert_true>},
    {"_functional_sym_constrain_range(Scalar size, int? min, int? max, Tensor? dep_token)",
     check_with_token<constrain_range>},
    {"_functional_sym_constrain_range_for_size(Scalar size, int? min, int? max, Tensor? dep_token)",
     check_with_token<constrain_size_range>},
};

}  // namespace

Table assertion_table() { return kAssertionRows; }

}  // namespace rush::torch

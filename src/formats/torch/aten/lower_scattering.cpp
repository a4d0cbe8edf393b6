// Operators that write at, or add to, the elements or slices that indices choose.

#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/shaping.h"
#include "formats/torch/aten/tables.h"
#include "ops/scatter.h"

namespace rush::torch {
namespace {

using Combining = ops::Scattering::Reduction;

// One update for each index, of a tensor that has at least one axis.
struct ElementUpdates {
  int64_t axis;
  TensorRef index;
  TensorRef source;
  ops::Negatives negatives = ops::Negatives::kRefused;

  // A number stands for all updates.
  ValueId applied(Recorder& r, ValueId target, ValueId updates, Combining how) const {
    if (r.rank(updates) == 0) updates = r.expand(updates, r.list_of(r.sym_sizes(index)));
    return r.add<ops::ScatterElements>({target, index_values(r, index), updates}, axis, how,
                                       negatives);
  }

  // The mean of the updates alone, where there are any.
  ValueId averaged(Recorder& r, ValueId target, ValueId updates) const {
    const DType dtype = r.dtype(target);
    refuse_bool(dtype);
    const ValueId cleared = applied(r, target, r.number(0, dtype), Combining::kReplace);
    ValueId sums = applied(r, cleared, updates, Combining::kAdd);
    const ValueId none = filled_with(r, 0, dtype, r.sym_sizes(target));
    const ValueId one = r.number(1, dtype);
    const ValueId counts =
        r.binary(ops::Binary::Kind::kMax, applied(r, none, one, Combining::kAdd), one);
    // Integers round down.
    if (!is_floating(dtype))
      sums = r.minus(sums, r.binary(ops::Binary::Kind::kModulo, sums, counts));
    return r.over(sums, counts);
  }

  TensorRef applied_to(Recorder& r, const TensorRef& x, Combining how,
                       bool include_self = true) const {
    const DType dtype = how == Combining::kReplace ? x->dtype() : working_type(x->dtype());
    ValueId target = operand_as(r, with_leading_axes(r, x, 1), dtype);
    const ValueId updates = operand_as(r, source, dtype);
    if (include_self) {
      target = applied(r, target, updates, how);
    } else if (how == Combining::kMean) {
      target = averaged(r, target, updates);
    } else {
      // The elements make way for what changes nothing: 0, 1, or one of the updates.
      const bool extreme = how == Combining::kMax || how == Combining::kMin;
      const ValueId start = extreme ? updates : r.number(how == Combining::kAdd ? 0 : 1, dtype);
      target = applied(r, applied(r, target, start, Combining::kReplace), updates, how);
    }
    return r.tensor(convert(r, x->rank() == 0 ? r.squeeze(target, {0}) : target, x->dtype()));
  }
};

Combining combining_named(const IValue& argument) {
  constexpr std::pair<std::string_view, Combining> kNames[] = {
      {"sum", Combining::kAdd},           {"add", Combining::kAdd},  {"prod", Combining::kMultiply},
      {"multiply", Combining::kMultiply}, {"amax", Combining::kMax}, {"max", Combining::kMax},
      {"amin", Combining::kMin},          {"min", Combining::kMin},  {"mean", Combining::kMean}};
  for (const auto& [name, how] : kNames) {
    if (argument.to_text() == name) return how;
  }
  fail(ErrorKind::kBadInput,
       R"(its reduction is {}, but must be "sum", "prod", "mean", "amax" or "amin".)",
       quote(argument.to_text()));
}

// The arguments begin with self, dim, index, and a tensor or a number.
IValue scatter_by_element(Recorder& r, Arguments a, Combining how, bool include_self = true) {
  const TensorRef& x = a[0].to_tensor();
  ElementUpdates updates{axis_of(x, a[1]), with_leading_axes(r, a[2].to_tensor(), 1)};
  const Sizes sizes = r.sym_sizes(updates.index);
  // An empty index need not suit the others.
  if (product(sizes) == 0) return packed_copy(r, x);
  if (a[3].is_number()) {
    updates.source = r.tensor(filling_as(r, a[3], x->dtype()));
  } else {
    require_dtype_of(x, a[3].to_tensor(), "its source");
    // The source may be larger than the index.
    updates.source = with_leading_axes(r, a[3].to_tensor(), 1);
    for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
      updates.source = slice(r, updates.source, axis, 0, sizes[axis]);
    }
  }
  return updates.applied_to(r, x, how, include_self);
}

IValue scatter_replacing(Recorder& r, Arguments a) {
  return scatter_by_element(r, a, a[4].is_none() ? Combining::kReplace : combining_named(a[4]));
}

IValue scatter_adding(Recorder& r, Arguments a) {
  return scatter_by_element(r, a, Combining::kAdd);
}

IValue scatter_reducing(Recorder& r, Arguments a) {
  return scatter_by_element(r, a, combining_named(a[4]), a[5].to_bool());
}

// For self, dim, and an index whose each element chooses a whole slice. The source is left open.
ElementUpdates slice_updates(Recorder& r, Arguments a) {
  const int64_t axis = axis_of(a[0].to_tensor(), a[1]);
  require_axes(a[2].to_tensor(), 0, 1, "its index");
  Sizes sizes = r.sym_sizes(with_leading_axes(r, a[0].to_tensor(), 1));
  Sizes line(sizes.size(), 1);
  sizes[axis] = line[axis] = product(r.sym_sizes(a[2].to_tensor()));
  return {axis, expand(r, reshape(r, a[2].to_tensor(), line), sizes)};
}

// The same, with the source that follows those.
ElementUpdates slice_updates_with_source(Recorder& r, Arguments a) {
  ElementUpdates updates = slice_updates(r, a);
  updates.source = with_leading_axes(r, a[3].to_tensor(), 1);
  require_dtype_of(a[0].to_tensor(), updates.source, "its source");
  require_sizes(r, updates.source, r.sym_sizes(updates.index), "its source");
  return updates;
}

IValue slices_copied(Recorder& r, Arguments a) {
  return slice_updates_with_source(r, a).applied_to(r, a[0].to_tensor(), Combining::kReplace);
}

IValue slices_added(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  ElementUpdates updates = slice_updates_with_source(r, a);
  if (a[4].to_double() != 1) {
    const TensorRef alpha = r.tensor(filling_as(r, a[4], x->dtype()));
    updates.source = invoke(r, "aten::mul", {updates.source, alpha}).to_tensor();
  }
  return updates.applied_to(r, x, Combining::kAdd);
}

IValue slices_reduced(Recorder& r, Arguments a) {
  return slice_updates_with_source(r, a).applied_to(r, a[0].to_tensor(), combining_named(a[4]),
                                                    a[5].to_bool());
}

IValue slices_filled(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  if (!a[3].is_number()) require_axes(a[3].to_tensor(), 0, 0, "its value");
  ElementUpdates updates = slice_updates(r, a);
  updates.source = r.tensor(filling_as(r, a[3], x->dtype()));
  updates.negatives = ops::Negatives::kFromEnd;
  return r.tensor_like(r.value(updates.applied_to(r, x, Combining::kReplace)), x);
}

IValue scatter_flat(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  require_dtype_of(x, a[2].to_tensor(), "its source");
  const ElementUpdates updates{0, flattened(r, a[1].to_tensor()), flattened(r, a[2].to_tensor()),
                               ops::Negatives::kFromEnd};
  const TensorRef flat = updates.applied_to(r, flattened(r, x),
                                            a[3].to_bool() ? Combining::kAdd : Combining::kReplace);
  return r.tensor_like(r.value(reshape(r, flat, r.sym_sizes(x))), x);
}

constexpr Row kScatteringRows[] = {
    {"scatter(Tensor self, int dim, Tensor index, Tensor src, *, str? reduce=None)",
     scatter_replacing},
    {"scatter(Tensor self, int dim, Tensor index, Scalar value, *, str? reduce=None)",
     scatter_replacing},
    {"scatter_add(Tensor self, int dim, Tensor index, Tensor src)", scatter_adding},
    {"scatter_reduce(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, "
     "bool include_self=True)",
     scatter_reducing},
    {"index_copy(Tensor self, int dim, Tensor index, Tensor source)", slices_copied},
    {"index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1)",
     slices_added},
    {"index_reduce(Tensor self, int dim, Tensor index, Tensor source, str reduce, *, "
     "bool include_self=True)",
     slices_reduced},
    {"index_fill(Tensor self, int dim, Tensor index, Operand value)", slices_filled},
    {"put(Tensor self, Tensor index, Tensor source, bool accumulate=False)", scatter_flat},
};

}  // namespace

Table scattering_operators() { return kScatteringRows; }

}  // namespace rush::torch

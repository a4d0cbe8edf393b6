// Operators that read the elements, slices or rows that indices choose.

#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/shaping.h"
#include "formats/torch/aten/tables.h"
#include "ops/gather.h"
#include "ops/repeats.h"

namespace rush::torch {
namespace {

using ops::Negatives;

ValueId slices_at(Recorder& r, const TensorRef& x, int64_t axis, const TensorRef& index) {
  return r.add<ops::Gather>({r.value(x), index_values(r, index)}, axis, Negatives::kRefused);
}

IValue gather_slices(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  require_axes(a[2].to_tensor(), 0, 1, "its index");
  const ValueId slices = slices_at(r, with_leading_axes(r, x, 1), axis_of(x, a[1]),
                                   with_leading_axes(r, a[2].to_tensor(), 1));
  return r.tensor(x->rank() == 0 ? r.squeeze(slices, {0}) : slices);
}

IValue gather_elements(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  const TensorRef& index = a[2].to_tensor();
  const int64_t axis = axis_of(x, a[1]);
  const Sizes sizes = r.sym_sizes(index);
  // An empty index need not suit the input.
  if (product(sizes) == 0) return r.tensor(filled_with(r, 0, x->dtype(), sizes));
  const ValueId elements = r.add<ops::GatherElements>(
      {r.value(with_leading_axes(r, x, 1)), index_values(r, with_leading_axes(r, index, 1))}, axis,
      Negatives::kRefused);
  return r.tensor(index->rank() == 0 ? r.squeeze(elements, {0}) : elements);
}

IValue gather_flat(Recorder& r, Arguments a) {
  const ValueId flat = r.value(flattened(r, a[0].to_tensor()));
  return r.tensor(r.gather(flat, index_values(r, a[1].to_tensor()), 0));
}

IValue gather_broadcast(Recorder& r, Arguments a) {
  TensorRef x = a[0].to_tensor();
  TensorRef index = a[1].to_tensor();
  if (a[2].is_none()) return r.tensor(slices_at(r, flattened(r, x), 0, flattened(r, index)));
  require_axes(index, x->rank(), x->rank(), "its index");
  const auto axis = static_cast<int64_t>(resolve_axis(a[2].to_int(), x->rank()));
  const TensorRef across[] = {slice(r, x, axis, 0, 0), slice(r, index, axis, 0, 0)};
  Sizes sizes = common_sizes(r, across);
  sizes[axis] = -1;
  return r.tensor(r.add<ops::GatherElements>(
      {r.value(expand(r, x, sizes)), index_values(r, expand(r, index, sizes))}, axis));
}

IValue embed_rows(Recorder& r, Arguments a) {
  require_axes(a[0].to_tensor(), 2, 2, "its weight");
  return r.tensor(slices_at(r, a[0].to_tensor(), 0, a[1].to_tensor()));
}

// Shortens the chosen rows that are longer than a limit.
IValue renormalize_rows(Recorder& r, Arguments a) {
  constexpr double kEpsilon = 1e-7;
  require_axes(a[0].to_tensor(), 2, 2);
  const IValue places = IValue::list({flattened(r, a[1].to_tensor())});
  const IValue rows = invoke(r, "aten::index", {a[0], places});
  const ValueId norms = r.value(invoke(r, "aten::linalg_vector_norm", {rows, a[3], Dims{1}, true}));
  const ValueId limit = r.number_like(a[2].to_double(), norms);
  const ValueId scales = r.over(limit, r.plus(norms, r.number_like(kEpsilon, norms)));
  const ValueId shortened =
      r.where(r.less(limit, norms), r.times(r.value(rows), scales), r.value(rows));
  return invoke(r, "aten::index_put", {a[0], places, r.tensor(shortened)});
}

// The arguments of embedding_bag.
struct Bags {
  enum Mode : uint8_t { kSum, kMean, kMax };

  Bags(Recorder& r, Arguments a) : weight(a[0].to_tensor()), indices(a[1].to_tensor()) {
    require_axes(weight, 2, 2, "its weight");
    require_floating(weight->dtype(), "its weight");
    require_axes(indices, 1, 2, "its index");
    const int64_t number = a[4].to_int();
    if (number < kSum || number > kMax || (number != kSum && !a[6].is_none())) {
      fail(ErrorKind::kBadInput, "its mode is {}, but must be 0, or 1 or 2 without weights.",
           number);
    }
    mode = static_cast<Mode>(number);
    indices = flattened(r, indices);
    assign(r, a[2].to_tensor(), a[7].to_bool());
  }

  void assign(Recorder& r, const TensorRef& offsets, bool end_given) {
    require_axes(offsets, 1, 1, "the tensor of offsets");
    ValueId bounds = r.cast(index_values(r, offsets), DType::kInt64);
    if (!end_given) bounds = r.concat({bounds, r.list_of({r.sym_size(indices, 0)})});
    count = r.sym_size(bounds, 0) - 1;
    const ValueId first = r.gather(bounds, r.index(0), 0);
    owners = r.tensor(r.add<ops::RepeatPlaces>(
        {r.minus(r.crop(bounds, 0, 1, Recorder::kEnd), r.crop(bounds, 0, 0, -1))}));
    if (count > 0 && r.read_int(first) != 0) {
      fail(ErrorKind::kBadInput, "its first offset must be 0.");
    }
    indices = invoke(r, "aten::narrow", {indices, 0, 0, r.sym_size(owners, 0)}).to_tensor();
  }

  // Combines the rows of each bag; an empty bag gives zeros. Rows that `owners` sends past the last
  // bag are dropped.
  TensorRef combine(Recorder& r, const TensorRef& rows, const char* how) const {
    Sizes sizes = r.sym_sizes(rows);
    const TensorRef places = expand(r, unsqueeze(r, owners, 1), sizes);
    sizes[0] = count + 1;
    const IValue bags =
        invoke(r, "aten::scatter_reduce",
               {r.tensor(filled_with(r, 0, rows->dtype(), sizes)), 0, places, rows, how},
               {{"include_self", false}});
    return packed_copy(r, slice(r, bags.to_tensor(), 0, 0, -1));
  }

  TensorRef weight, indices;
  Mode mode;
  SymInt count;
  TensorRef owners;  // each index's bag
};

// The three further results serve only the gradient, and PyTorch's own vary with the path it takes.
// Here they are each index's bag, and each bag's size twice.
IValue embed_bags(Recorder& r, Arguments a, const IValue& skipped) {
  constexpr const char* kReductions[] = {"sum", "mean", "amax"};
  Bags bags(r, a);
  const TensorRef owners = bags.owners;
  ValueId rows = r.widen(slices_at(r, bags.weight, 0, bags.indices));
  if (!a[6].is_none()) {
    require_sizes(r, a[6].to_tensor(), r.sym_sizes(a[1].to_tensor()), "the tensor of weights");
    const TensorRef scales = slice(r, flattened(r, a[6].to_tensor()), 0, 0, r.sym_size(owners, 0));
    rows = r.times(rows, r.unsqueeze(operand_as(r, scales, r.dtype(rows)), {1}));
  }
  if (!skipped.is_none()) {
    const ValueId padding =
        r.equal(operand_as(r, bags.indices, DType::kInt64), r.index_of(skipped.to_sym()));
    bags.owners = r.tensor(r.where(padding, r.index_of(bags.count), r.value(owners)));
  }
  const TensorRef combined = bags.combine(r, r.tensor(rows), kReductions[bags.mode]);
  const TensorRef ones = r.tensor(filled_with(r, 1, DType::kInt64, {r.sym_size(owners, 0), 1}));
  const TensorRef sizes = squeeze(r, bags.combine(r, ones, "sum"), 1);
  return IValue::tuple({r.tensor(operand_as(r, combined, bags.weight->dtype())), owners, sizes,
                        packed_copy(r, sizes)});
}

// The padding's index may count from the end.
IValue embed_bags_publicly(Recorder& r, Arguments a) {
  if (a[8].is_none()) return embed_bags(r, a, {});
  return embed_bags(r, a, ops::checked_index(a[8].to_int(), r.sym_size(a[0].to_tensor(), 0).get()));
}

// A negative one means that there is no padding.
IValue embed_bags_internally(Recorder& r, Arguments a) {
  return embed_bags(r, a, a[8].to_int() < 0 ? IValue() : a[8]);
}

constexpr Row kGatheringRows[] = {
    {"index_select(Tensor self, int dim, Tensor index)", gather_slices},
    {"gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False)", gather_elements},
    {"take(Tensor self, Tensor index)", gather_flat},
    {"take_along_dim(Tensor self, Tensor indices, int? dim=None)", gather_broadcast},
    {"embedding(Tensor weight, Tensor indices, int padding_idx=-1, bool scale_grad_by_freq=False, "
     "bool sparse=False)",
     embed_rows},
    {"embedding_renorm(Tensor self, Tensor indices, float max_norm, float norm_type)",
     renormalize_rows, Row::kWidens},
    {"embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, "
     "int mode=0, bool sparse=False, Tensor? per_sample_weights=None, "
     "bool include_last_offset=False, int? padding_idx=None)",
     embed_bags_publicly},
    {"_embedding_bag|_embedding_bag_forward_only(Tensor weight, Tensor indices, Tensor offsets, "
     "bool scale_grad_by_freq=False, int mode=0, bool sparse=False, "
     "Tensor? per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1)",
     embed_bags_internally},
};

}  // namespace

Table gathering_operators() { return kGatheringRows; }

}  // namespace rush::torch

#include "formats/torch/aten/reduction.h"

#include <algorithm>

#include "formats/torch/aten/promotion.h"
#include "ops/gather.h"
#include "ops/top_k.h"

namespace rush::torch {
namespace {

void require_some_elements(const Term& input, const SymInt& count) {
  if (count == 0) {
    fail(ErrorKind::kBadInput, "shape {} has no elements along the axes that it reduces.",
         to_string(input.recorder().shape_hint(input.id())));
  }
}

}  // namespace

Reduction::Reduction(const Term& input, const IValue& dim, bool keep_dims)
    : input_(input), keep_dims_(keep_dims) {
  if (!dim.is_none()) axes_ = dim.is<SymInt>() ? Dims{dim.to_int()} : dim.to_ints();
  const size_t rank = input.rank();
  std::vector<bool> named(std::max<size_t>(rank, 1));
  for (const int64_t axis : axes_) {
    const size_t place = resolve_axis(axis, named.size());
    if (named[place]) fail(ErrorKind::kBadInput, "dim {} names an axis twice.", to_string(axes_));
    named[place] = true;
  }
  if (axes_.empty() || rank == 0) axes_ = row_major_order(rank);
}

Term Reduction::of(const Term& x, Kind kind) const {
  return {x.recorder(), x.recorder().reduce(kind, x.id(), axes_, keep_dims_)};
}

Term Reduction::keeping_dims(const Term& x, Kind kind) const {
  return {x.recorder(), x.recorder().reduce(kind, x.id(), axes_, true)};
}

Term Reduction::finished(const Term& kept) const {
  if (keep_dims_ || axes_.empty()) return kept;
  return {kept.recorder(), kept.recorder().squeeze(kept.id(), axes_)};
}

SymInt Reduction::count() const {
  Sizes sizes;
  for (const int64_t axis : axes_) sizes.push_back(input_.size(axis));
  return product(sizes);
}

void Reduction::require_elements() const { require_some_elements(input_, count()); }

Lines::Lines(const Term& input, const IValue& dim)
    : elements_(input.widened()),
      input_rank_(input.rank()),
      flattened_(dim.is_none() || input_rank_ == 0) {
  if (flattened_) elements_ = elements_.flat();
  if (!dim.is_none()) axis_ = static_cast<int64_t>(resolve_axis(dim.to_int(), elements_.rank()));
}

void Lines::require_elements() const { require_some_elements(elements_, length()); }

Term Lines::along(const Term& list) const {
  Sizes sizes(elements_.rank(), 1);
  sizes[axis_] = -1;
  return list.reshaped(sizes);
}

Term Lines::places() const {
  Recorder& r = elements_.recorder();
  return along({r, r.range(r.index_of(length()))});
}

Term Lines::at(const Term& x, const Term& places) const {
  Sizes sizes = x.sizes();
  sizes[axis_] = 1;
  Recorder& r = x.recorder();
  return {r, r.add<ops::GatherElements>({x.id(), places.expanded(sizes).id()}, axis_)};
}

Term Lines::total(const Term& x, Reduction::Kind kind) const {
  return {x.recorder(), x.recorder().reduce(kind, x.id(), {axis_}, true)};
}

Term Lines::place_of_extreme(const Term& x, bool largest) const {
  auto op = std::make_unique<ops::ArgExtreme>();
  op->largest = largest;
  op->axis = axis_;
  return {x.recorder(), x.recorder().add(std::move(op), {x.id()}, 1)[0]};
}

Lines::Sorted Lines::sorted(bool descending, const SymInt& count) const {
  Recorder& r = elements_.recorder();
  const std::vector<ValueId> outputs = r.add(std::make_unique<ops::TopK>(axis_, descending),
                                             {elements_.id(), r.list_of({count})}, 2);
  return {{r, outputs[0]}, {r, outputs[1]}};
}

Term Lines::whole(const Term& x) const { return input_rank_ == 0 ? x.reshaped({}) : x; }

Term Lines::reduced(const Term& x, bool keep_dims) const {
  if (flattened_) return x.reshaped(Sizes(keep_dims ? input_rank_ : 0, 1));
  return keep_dims ? x : Term(x.recorder(), x.recorder().squeeze(x.id(), {axis_}));
}

DType total_type(const IValue& dtype, DType input) {
  return dtype_or(dtype, is_floating(input) ? input : DType::kInt64);
}

}  // namespace rush::torch

// Indexing with tensors, as in x[mask] and x[:, rows, columns] = y, and the search for elements
// that are not zero.

#include <algorithm>

#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/shaping.h"
#include "formats/torch/aten/tables.h"
#include "ops/cumulate.h"
#include "ops/gather.h"
#include "ops/scatter.h"
#include "ops/searching.h"

namespace rush::torch {
namespace {

bool is_index_mask(const TensorRef& index) {
  return index->dtype() == DType::kBool || index->dtype() == DType::kUint8;
}

// [rank, count]
TensorRef nonzero_coordinates(Recorder& r, const TensorRef& x) {
  return r.tensor(r.add<ops::NonZero>({r.widen(r.value(x))}));
}

// A tensor between the brackets, and the first axis that it chooses along.
struct Subscript {
  TensorRef tensor;
  int64_t axis;
};

std::vector<Subscript> read_subscripts(Recorder& r, const TensorRef& x, const IValue& list) {
  std::vector<Subscript> subscripts;
  const Sizes sizes = r.sym_sizes(x);
  int64_t next = 0;
  for (const IValue& item : list.items()) {
    const bool mask = !item.is_none() && is_index_mask(item.to_tensor());
    const int64_t axis = next;
    next += mask ? static_cast<int64_t>(item.to_tensor()->rank()) : 1;
    if (next > std::ssize(sizes)) {
      fail(ErrorKind::kBadInput, "it has too many indices for shape {}.", describe_sizes(sizes));
    }
    if (item.is_none()) continue;
    const TensorRef& tensor = item.to_tensor();
    if (next == axis) fail(ErrorKind::kUnsupported, "a mask without axes is not supported.");
    if (mask) {
      require_sizes(r, tensor, Sizes(sizes.begin() + axis, sizes.begin() + next), "its mask");
    }
    subscripts.push_back({tensor, axis});
  }
  if (subscripts.empty()) fail(ErrorKind::kBadInput, "it needs at least one index.");
  return subscripts;
}

// What some subscripts choose.
class Selection {
 public:
  Selection(Recorder& r, const std::vector<Subscript>& subscripts) : r_(r) {
    for (const auto& [tensor, axis] : subscripts) {
      if (!is_index_mask(tensor)) {
        add(tensor, axis);
        continue;
      }
      const TensorRef coordinates = nonzero_coordinates(r, tensor);
      for (int64_t i = 0; i < static_cast<int64_t>(tensor->rank()); ++i) {
        add(select(r, coordinates, 0, i), axis + i);
      }
    }
    sizes_ = common_sizes(r, indices_);
  }

  TensorRef read(const TensorRef& x) const {
    if (axes_.size() == 1)
      return r_.tensor(r_.gather(r_.value(x), index_values(r_, indices_[0]), axes_[0]));
    const TensorRef slices = r_.tensor(r_.add<ops::GatherND>({r_.value(in_front(x)), tuples()}));
    return packed_copy(r_, move_axes(r_, slices, axes_from(0), axes_from(place())));
  }

  TensorRef written(const TensorRef& x, const TensorRef& values,
                    ops::Scattering::Reduction how) const {
    const TensorRef front = in_front(x);
    Sizes sizes = r_.sym_sizes(front);
    sizes.erase(sizes.begin(), sizes.begin() + std::ssize(axes_));
    sizes.insert(sizes.begin() + place(), sizes_.begin(), sizes_.end());
    const TensorRef updates =
        move_axes(r_, expand(r_, values, sizes), axes_from(place()), axes_from(0));
    const TensorRef result =
        r_.tensor(r_.add<ops::ScatterND>({r_.value(front), tuples(), r_.value(updates)}, how));
    return move_axes(r_, result, row_major_order(axes_.size()), axes_);
  }

 private:
  void add(const TensorRef& index, int64_t axis) {
    indices_.push_back(index);
    axes_.push_back(axis);
  }

  // Where the indices' axes stand among the result's: first, unless they replace adjacent ones.
  int64_t place() const { return axes_.back() - axes_[0] < std::ssize(axes_) ? axes_[0] : 0; }

  Dims axes_from(int64_t first) const {
    Dims axes = row_major_order(sizes_.size());
    for (int64_t& axis : axes) axis += first;
    return axes;
  }

  TensorRef in_front(const TensorRef& x) const {
    return move_axes(r_, x, axes_, row_major_order(axes_.size()));
  }

  ValueId tuples() const {
    std::vector<TensorRef> members = indices_;
    for (TensorRef& member : members)
      member = expand(r_, r_.tensor(index_values(r_, member)), sizes_);
    return r_.value(invoke(r_, "aten::stack", {members, -1}));
  }

  Recorder& r_;
  std::vector<TensorRef> indices_;
  Dims axes_;
  Sizes sizes_;  // that the indices broadcast to
};

IValue index_read(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  return Selection(r, read_subscripts(r, x, a[1])).read(x);
}

// x[mask] = values, without a search, if all that the mask chooses get the same. Otherwise null.
TensorRef filled_under_mask(Recorder& r, const TensorRef& x, Subscript mask, TensorRef values) {
  const size_t trailing = x->rank() - mask.axis - mask.tensor->rank();
  if (values->rank() > mask.axis + 1 + trailing) return nullptr;
  while (values->rank() > trailing) {
    if (r.sym_size(values, 0) != 1) return nullptr;
    values = squeeze(r, values, 0);
  }
  for (size_t i = 0; i < trailing; ++i) mask.tensor = unsqueeze(r, mask.tensor, -1);
  if (values->rank() > 0) values = expand(r, values, r.sym_sizes(x));
  return r.tensor(r.where(operand_as(r, mask.tensor, DType::kBool), r.value(values), r.value(x)));
}

IValue index_write(Recorder& r, Arguments a) {
  using Reduction = ops::Scattering::Reduction;
  const TensorRef& x = a[0].to_tensor();
  const std::vector<Subscript> subscripts = read_subscripts(r, x, a[1]);
  const bool adds = a[3].to_bool();
  const DType dtype = adds ? working_type(x->dtype()) : x->dtype();
  const TensorRef values = r.tensor(operand_as(r, a[2], dtype));
  TensorRef result;
  if (!adds && subscripts.size() == 1 && is_index_mask(subscripts[0].tensor)) {
    result = filled_under_mask(r, x, subscripts[0], values);
  }
  if (result == nullptr) {
    result = Selection(r, subscripts)
                 .written(r.tensor(operand_as(r, x, dtype)), values,
                          adds ? Reduction::kAdd : Reduction::kReplace);
  }
  return r.tensor_like(operand_as(r, result, x->dtype()), x);
}

// Where the mask is false the indices may be out of range, so all are clamped.
IValue clamped_subscripts(Recorder& r, const TensorRef& x, const IValue& list) {
  std::vector<IValue> indices = list.items();
  for (int64_t axis = 0; axis < std::ssize(indices); ++axis) {
    if (indices[axis].is_none()) continue;
    const SymInt size = r.sym_size(x, axis);
    indices[axis] = invoke(r, "aten::clamp", {indices[axis], -size, size - 1});
  }
  return IValue::list(std::move(indices));
}

IValue index_read_masked(Recorder& r, Arguments a) {
  const IValue chosen =
      invoke(r, "aten::index", {a[0], clamped_subscripts(r, a[0].to_tensor(), a[2])});
  return invoke(r, "aten::masked_fill", {chosen, invoke(r, "aten::logical_not", {a[1]}), a[3]});
}

IValue index_add_masked(Recorder& r, Arguments a) {
  const IValue terms =
      invoke(r, "aten::masked_fill", {a[3], invoke(r, "aten::logical_not", {a[1]}), 0});
  return invoke(r, "aten::index_put",
                {a[0], clamped_subscripts(r, a[0].to_tensor(), a[2]), terms, true});
}

// Older releases take uint8 masks too.
std::pair<TensorRef, TensorRef> broadcast_with_mask(Recorder& r, Arguments a) {
  const TensorRef both[] = {a[0].to_tensor(), a[1].to_tensor()};
  if (!is_index_mask(both[1])) {
    fail(ErrorKind::kBadInput, "its mask is {}, but must be bool.", dtype_name(both[1]->dtype()));
  }
  const Sizes sizes = common_sizes(r, both);
  return {expand(r, both[0], sizes), expand(r, both[1], sizes)};
}

IValue select_masked(Recorder& r, Arguments a) {
  const auto [x, mask] = broadcast_with_mask(r, a);
  return Selection(r, {{flattened(r, mask), 0}}).read(flattened(r, x));
}

IValue scatter_masked(Recorder& r, Arguments a) {
  const auto [x, mask] = broadcast_with_mask(r, a);
  require_dtype_of(x, a[2].to_tensor(), "its source");
  const ValueId chosen = operand_as(r, mask, DType::kBool);
  // Each element takes the source's n-th, where n counts the mask's so far; a zero is the 0th.
  const ValueId counts =
      r.add<ops::Cumulate>({r.reshape(r.cast(chosen, DType::kInt64), r.ints({-1})), r.index(0)},
                           ops::Cumulate::Kind::kSum, ops::Cumulate::Order{});
  const ValueId source =
      r.concat({filled_with(r, 0, x->dtype(), {1}), r.value(flattened(r, a[2].to_tensor()))});
  const ValueId taken = r.reshape(r.gather(source, counts, 0), r.list_of(r.sym_sizes(x)));
  return r.tensor(r.where(chosen, taken, r.value(x)));
}

IValue nonzero_rows(Recorder& r, Arguments a) {
  return swap_axes(r, nonzero_coordinates(r, a[0].to_tensor()), 0, 1);
}

IValue nonzero_columns(Recorder& r, Arguments a) {
  return invoke(r, "aten::unbind",
                {nonzero_coordinates(r, with_leading_axes(r, a[0].to_tensor(), 1))});
}

IValue nonzero_rows_padded(Recorder& r, Arguments a) {
  const SymInt size = a[1].to_sym();
  if (size < 0) fail(ErrorKind::kBadInput, "its size, {}, is negative.", size.hint());
  const IValue rows = nonzero_rows(r, a);
  const SymInt missing = size - r.sym_size(rows.to_tensor(), 0);
  return invoke(r, "aten::constant_pad_nd", {rows, Sizes{0, 0, 0, missing}, a[2]});
}

constexpr Row kIndexingRows[] = {
    {"index|_unsafe_index(Tensor self, Tensor?[] indices)", index_read},
    {"index_put|_unsafe_index_put(Tensor self, Tensor?[] indices, Tensor values, "
     "bool accumulate=False)",
     index_write},
    {"_index_put_impl(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False, "
     "bool unsafe=False)",
     index_write},
    {"_unsafe_masked_index(Tensor self, Tensor mask, Tensor?[] indices, Scalar fill)",
     index_read_masked},
    {"_unsafe_masked_index_put_accumulate(Tensor self, Tensor mask, Tensor?[] indices, Tensor "
     "values)",
     index_add_masked},
    {"masked_select(Tensor self, Tensor mask)", select_masked},
    {"masked_scatter(Tensor self, Tensor mask, Tensor source)", scatter_masked},
    {"nonzero|argwhere(Tensor self)", nonzero_rows},
    {"nonzero_numpy(Tensor self)", nonzero_columns},
    {"where(Tensor condition)", nonzero_columns},
    {"nonzero_static(Tensor self, *, int size, int fill_value=-1)", nonzero_rows_padded},
};

}  // namespace

Table indexing_operators() { return kIndexingRows; }

}  // namespace rush::torch

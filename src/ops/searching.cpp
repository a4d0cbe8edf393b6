#include "ops/searching.h"

#include "ops/sort_keys.h"
#include "ops/strided_runs.h"

namespace rush::ops {
namespace {

void require_comparable(const ValueType& type) {
  if (!type.is_tensor()) {
    fail(ErrorKind::kDamaged, "it takes a tensor, but is given {}.", type.describe());
  }
  if (type.dtype != DType::kString) require_arithmetic(type.dtype);
}

// The places, in a dense tensor, of the elements that are not zero.
Dims nonzero_places(const Tensor& tensor) {
  Dims places;
  const auto find = [&, count = tensor.count()](const auto* elements, const auto& is_set) {
    for (int64_t i = 0; i < count; ++i) {
      if (is_set(elements[i])) places.push_back(i);
    }
  };
  if (tensor.dtype == DType::kString) {
    find(tensor.data<Text>(), [](const Text& text) { return text.size > 0; });
  } else {
    visit_dtype(tensor.dtype,
                [&]<class T>(T) { find(tensor.data<T>(), [](T x) { return x != 0; }); });
  }
  return places;
}

// A string's key is its place among all of them, sorted.
std::vector<uint64_t> text_keys(const Text* texts, const StridedRuns& runs) {
  std::vector<std::string_view> views;
  runs.for_each(0, runs.elements(),
                [&](int64_t, int64_t offset) { views.push_back(texts[offset].view()); });
  std::vector<std::string_view> sorted = views;
  std::ranges::sort(sorted);
  std::vector<uint64_t> keys;
  keys.reserve(views.size());
  for (const std::string_view view : views) {
    keys.push_back(std::ranges::lower_bound(sorted, view) - sorted.begin());
  }
  return keys;
}

// The keys of one slice after another.
std::vector<uint64_t> slice_keys(const Tensor& tensor, size_t axis) {
  Dims order = row_major_order(tensor.rank());
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  const StridedRuns runs(permuted(tensor.shape, order), permuted(tensor.strides, order));
  if (tensor.dtype == DType::kString) return text_keys(tensor.data<Text>(), runs);
  const ReadKeys read = key_reader(tensor.dtype);
  const auto size = static_cast<int64_t>(dtype_size(tensor.dtype));
  std::vector<uint64_t> keys(runs.elements());
  for (int64_t run = 0; run < runs.count(); ++run) {
    read(tensor.data() + runs.start(run) * size, runs.stride(), runs.length(),
         keys.data() + run * runs.length());
  }
  return keys;
}

// Equal slices, as a stretch of their sorted indices.
using Group = std::span<const int64_t>;

std::vector<Group> sort_into_groups(const std::vector<uint64_t>& keys, Dims& indices) {
  const size_t width = indices.empty() ? 0 : keys.size() / indices.size();
  const auto less = [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(std::span(keys).subspan(a * width, width),
                                                std::span(keys).subspan(b * width, width));
  };
  std::stable_sort(indices.begin(), indices.end(), less);
  std::vector<Group> groups;
  for (const int64_t *first = indices.begin(), *next = first; first != indices.end();
       first = next) {
    while (next != indices.end() && !less(*first, *next)) ++next;
    groups.emplace_back(first, next);
  }
  return groups;
}

}  // namespace

std::vector<ValueType> NonZero::result_types(std::span<const ValueType> inputs) const {
  require_comparable(inputs[0]);
  return {{DType::kInt64}};
}

std::vector<ValuePtr> NonZero::run(const Invocation& call) const {
  const Tensor input = call.dense(0);
  Dims places = nonzero_places(input);
  Tensor result = Tensor::empty(DType::kInt64, {std::ssize(input.shape), std::ssize(places)});
  for (size_t axis = input.rank(); axis-- > 0;) {
    int64_t* coordinate = result.data<int64_t>() + axis * places.size();
    for (int64_t& place : places) {
      *coordinate++ = place % input.shape[axis];
      place /= input.shape[axis];
    }
  }
  return {make_value(std::move(result))};
}

std::vector<ValueType> Unique::result_types(std::span<const ValueType> inputs) const {
  require_comparable(inputs[0]);
  return {{DType::kInt64}, {DType::kInt64}, {DType::kInt64}};
}

std::vector<ValuePtr> Unique::run(const Invocation& call) const {
  const Tensor& input = call.tensor(0);
  const size_t along = resolve_axis(axis, input.rank());
  Dims indices = row_major_order(input.shape[along]);
  std::vector<Group> groups = sort_into_groups(slice_keys(input, along), indices);
  if (!sorted) std::ranges::sort(groups, {}, [](Group group) { return group.front(); });
  Dims firsts;
  Dims group_of(indices.size());
  Dims sizes;
  for (const Group group : groups) {
    for (const int64_t index : group) group_of[index] = std::ssize(firsts);
    firsts.push_back(group.front());
    sizes.push_back(std::ssize(group));
  }
  return {make_value(Tensor::list(firsts)), make_value(Tensor::list(group_of)),
          make_value(Tensor::list(sizes))};
}

}  // namespace rush::ops

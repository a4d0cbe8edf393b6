// Distances between vectors.

#include "formats/torch/aten/layer_parts.h"
#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/tables.h"

namespace rush::torch {
namespace {

void check_point_sets(Arguments a) {
  const TensorRef& first = a[0].to_tensor();
  const TensorRef& second = a[1].to_tensor();
  require_floating(first->dtype());
  expect_one_dtype(first, {second});
  if (first->rank() < 2 || second->rank() < 2 ||
      first->shape_hint().back() != second->shape_hint().back()) {
    fail(ErrorKind::kBadInput, "shapes {} and {} must both be [...,points,coordinates].",
         to_string(first->shape_hint()), to_string(second->shape_hint()));
  }
}

TensorRef lengths_of_rows(Recorder& r, ValueId vectors, const IValue& p) {
  if (!(p.to_double() >= 0))
    fail(ErrorKind::kBadInput, "its p is {}, but must not be negative.", p.to_double());
  return norm_over(r, r.tensor(vectors), p, {-1}, false);
}

// From |a|^2 + |b|^2 - 2ab, which never holds the differences.
IValue distances_by_product(Recorder& r, Arguments a) {
  check_point_sets(a);
  const auto squares = [&](const IValue& points) {
    const ValueId x = r.value(points);
    return r.reduce(ops::Reduce::Kind::kSum, r.times(x, x), {-1}, /*keep_dims=*/true);
  };
  const ValueId first = r.value(a[0]);
  const ValueId crossed =
      linear_map(r, r.times(first, r.number_like(-2, first)), r.value(a[1]), squares(a[0]));
  const ValueId sums = r.plus(crossed, r.swap_last_two(squares(a[1])));
  return r.tensor(r.activate(r.binary(ops::Binary::Kind::kMax, sums, r.number_like(0, sums)),
                             {kernels::Function::kSqrt}));
}

IValue distances_between_sets(Recorder& r, Arguments a) {
  // The numbers are those of compute_mode.
  enum Product : uint8_t { kForManyPoints, kAlways };
  constexpr int64_t kFewPoints = 25;
  check_point_sets(a);
  const int64_t mode = a[3].is_none() ? int64_t{kForManyPoints} : a[3].to_int();
  const auto many = [&](const IValue& set) { return r.sym_size(set.to_tensor(), -2) > kFewPoints; };
  if (a[2].to_double() == 2 &&
      (mode == kAlways || (mode == kForManyPoints && (many(a[0]) || many(a[1]))))) {
    return distances_by_product(r, a);
  }
  const ValueId first = r.unsqueeze(r.value(a[0]), {-2});
  return lengths_of_rows(r, r.minus(first, r.unsqueeze(r.value(a[1]), {-3})), a[2]);
}

IValue distances_within_set(Recorder& r, Arguments a) {
  const TensorRef& points = a[0].to_tensor();
  require_floating(points->dtype());
  expect_rank(points, 2, "[points,coordinates]");
  const SymInt count = r.sym_size(points, 0);
  const ValueId pairs = r.value(invoke(r, "aten::triu_indices", {count, count, 1}));
  const auto side = [&](int64_t which) {
    return r.gather(r.value(points), r.gather(pairs, r.index(which), 0), 0);
  };
  const ValueId first = side(0);
  return lengths_of_rows(r, r.minus(first, side(1)), a[1]);
}

IValue distances_of_pairs(Recorder& r, Arguments a) {
  const IValue apart = invoke(r, "aten::add", {invoke(r, "aten::sub", {a[0], a[1]}), a[3]});
  return norm_over(r, apart.to_tensor(), a[2], {-1}, a[4].to_bool());
}

IValue cosine_of_angles(Recorder& r, Arguments a) {
  const DType dtype = result_type(a.first(2));
  require_floating(dtype);
  const Dims axis{a[2].to_int()};
  const auto direction = [&](const IValue& own, const IValue& other) {
    const ValueId x = r.expand(operand_as(r, own, working_type(dtype)), r.shape(r.value(other)));
    const ValueId length = r.value(norm_over(r, r.tensor(x), 2, axis, true));
    return r.over(x, r.binary(ops::Binary::Kind::kMax, length, r.scalar(a[3], r.dtype(x))));
  };
  const ValueId first = direction(a[0], a[1]);
  const TensorRef terms = r.tensor(r.times(first, direction(a[1], a[0])));
  return r.tensor(r.cast(r.value(invoke(r, "aten::sum", {terms, axis})), dtype));
}

constexpr Row kDistanceRows[] = {
    {"cdist|_cdist_forward(Tensor x1, Tensor x2, float p=2, int? compute_mode=None)",
     distances_between_sets, Row::kWidens},
    {"_euclidean_dist(Tensor x1, Tensor x2)", distances_by_product, Row::kWidens},
    {"pdist|_pdist_forward(Tensor self, float p=2)", distances_within_set, Row::kWidens},
    {"pairwise_distance(Tensor x1, Tensor x2, float p=2, float eps=1e-06, bool keepdim=False)",
     distances_of_pairs},
    {"cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08)", cosine_of_angles},
};

}  // namespace

Table distance_table() { return kDistanceRows; }

}  // namespace rush::torch

// Operators that sum along axes: reductions, norms, softmax and matrix products.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/reduce.h"
#include "support/network.h"

namespace rush::test {
namespace {

using Numbers = std::vector<double>;
using ops::Reduce;

// The elements that differ from `index` along `axes` alone.
Numbers along(const Tensor& tensor, Dims index, const Dims& axes) {
  Numbers values;
  for_each_index(permuted(tensor.shape, axes), [&](const Dims& place) {
    for (size_t i = 0; i < axes.size(); ++i) index[axes[i]] = place[i];
    values.push_back(at(tensor, index));
  });
  return values;
}

double sum_of(const Numbers& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double mean_of(const Numbers& values) {
  return sum_of(values) / static_cast<double>(values.size());
}

double standardised(double x, Numbers among, double epsilon) {
  const double mean = mean_of(among);
  for (double& value : among) value = (value - mean) * (value - mean);
  return (x - mean) / std::sqrt(mean_of(among) + epsilon);
}

class Reduction : public KernelTest {};
RUSH_TEST_EACH_KERNEL_SET(Reduction);

TEST_P(Reduction, ReducesAnyAxesInAnyLayout) {
  for (uint32_t seed = 0; seed < 160; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t rank = random.between(1, 4);
    const Tensor input =
        random.tensor_in_any_layout(random.shape(rank, Dims{0, 9000, 330, 30, 11}[rank]));
    Dims axes = random.permutation(rank);
    axes.resize(random.between(1, rank));
    const auto kind = static_cast<Reduce::Kind>(seed % 4);
    const bool keep = random.one_in(2);
    const Tensor result = run([&](Network& net) {
      return net.add<Reduce>({net.input(input), net.list(axes)}, kind, Reduce::Default::kAll, keep);
    });
    Dims kept = input.shape;
    for (const int64_t axis : axes) kept[axis] = 1;
    const Tensor expected = tabulate(kept, [&](const Dims& index) {
      const Numbers values = along(input, index, axes);
      return Numbers{sum_of(values), mean_of(values), std::ranges::max(values),
                     std::ranges::min(values)}[seed % 4];
    });
    ASSERT_EQ(result.rank(), keep ? rank : rank - axes.size());
    ASSERT_TRUE(is_close({expected.type(), expected.strides, result.memory}, expected, 3e-5));
  }
}

TEST_P(Reduction, EmptyTensorsReduceWithoutError) {
  const auto largest_along = [](int64_t axis) {
    return run([&](Network& net) {
      return net.add<Reduce>({net.input(Tensor::zeros(DType::kFloat32, {0, 2})), net.list({axis})},
                             Reduce::Kind::kMax, Reduce::Default::kAll, false);
    });
  };
  constexpr float kNone = -std::numeric_limits<float>::infinity();
  EXPECT_EQ(largest_along(1).shape, Dims{0});
  EXPECT_TRUE(is_identical(largest_along(0), floats({kNone, kNone})));
}

TEST_P(Reduction, SoftmaxMatchesTheDefinition) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t rank = random.between(1, 3);
    const Tensor input = random.tensor_in_any_layout(random.shape(rank, rank == 3 ? 9 : 37));
    for_each_index(input.shape, [&](const Dims& i) { at(input, i) = at(input, i) * 60 - 500; });
    const int64_t axis = random.between(0, rank - 1);
    const bool logarithm = random.one_in(2);
    const Tensor result = run([&](Network& net) {
      return net.add<ops::Softmax>({net.input(input)}, axis, ops::Softmax::Extent::kOneAxis,
                                   logarithm);
    });
    ASSERT_TRUE(is_close(result, tabulate(input.shape, [&](const Dims& index) {
                           double total = 0;
                           for (const double x : along(input, index, {axis}))
                             total += std::exp(x - at(input, index));
                           return logarithm ? -std::log(total) : 1 / total;
                         })));
  }
}

TEST_P(Reduction, LayerNormMatchesTheDefinition) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Tensor input = random.tensor_in_any_layout(
        {random.between(1, 5), random.between(1, 3), random.between(2, 43)});
    const Dims axes = random.one_in(2) ? Dims{2} : Dims{1, 2};
    const Tensor scale = random.tensor(permuted(input.shape, axes));
    const Tensor shift = random.tensor({input.shape[2]});
    const Tensor result = run([&](Network& net) {
      return net.add<ops::LayerNorm>({net.input(input), net.constant(scale), net.constant(shift)},
                                     axes[0], 0.01F);
    });
    ASSERT_TRUE(is_close(result, tabulate(input.shape, [&](const Dims& i) {
                           return standardised(at(input, i), along(input, i, axes), 0.01) *
                                      at(scale, i) +
                                  at(shift, i);
                         })));
  }
}

TEST_P(Reduction, GroupNormMatchesTheDefinitionFarFromZero) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t groups = random.between(1, 11);
    const int64_t width = random.between(1, 3);
    const Dims shape{random.between(1, 2), groups * width, random.between(2, 45),
                     random.between(2, 45)};
    const Tensor input = random.tensor_in_any_layout(shape);
    for_each_index(shape, [&](const Dims& i) { at(input, i) += 100; });
    const Tensor scale = random.tensor({shape[1]});
    const Tensor shift = random.tensor({shape[1]});
    const Tensor result = run([&](Network& net) {
      return net.add<ops::ChannelNorm>({net.input(input), net.constant(scale), net.constant(shift)},
                                       0.01F, groups);
    });
    // Standardising is affine, so its values at 0 and 1 describe it.
    const Numbers all = input.to_doubles();
    const int64_t size = width * shape[2] * shape[3];
    const Tensor line = tabulate({shape[0], groups, 2}, [&](const Dims& i) {
      const auto first = all.begin() + (i[0] * groups + i[1]) * size;
      return standardised(100 + static_cast<double>(i[2]), {first, first + size}, 0.01);
    });
    const Tensor expected = tabulate(shape, [&](const Dims& i) {
      const float* ends = &at(line, Dims{i[0], i[1] / width, 0});
      const double x = std::lerp(double{ends[0]}, double{ends[1]}, at(input, i) - 100.0);
      return x * scale.data<float>()[i[1]] + shift.data<float>()[i[1]];
    });
    ASSERT_TRUE(is_close(result, expected, 1e-4));
  }
}

TEST_P(Reduction, MatrixProductsBroadcastTheirBatches) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Dims batch = random.shape(2, 3);
    const auto operand = [&](int64_t rows, int64_t columns) {
      Dims shape(batch.begin() + random.between(0, 2), batch.end());
      for (int64_t& size : shape) size = random.one_in(3) ? 1 : size;
      shape.insert(shape.end(), {rows, columns});
      return random.tensor_in_any_layout(shape);
    };
    const int64_t depth = random.between(0, 30);
    const Tensor a = operand(random.between(1, seed % 4 == 1 ? 2 : 20), depth);
    const Tensor b = operand(depth, random.between(1, 40));
    const Tensor result = run([&](Network& net) {
      return net.add<ops::MatMul>({net.input(a), seed % 2 == 0 ? net.constant(b) : net.input(b)});
    });
    ASSERT_TRUE(is_close(result, tabulate(result.shape, [&](const Dims& index) {
                           Dims left = index;
                           Dims right = index;
                           double sum = 0;
                           for (int64_t k = 0; k < depth; ++k) {
                             left.back() = right[right.size() - 2] = k;
                             sum += double{at(a, left)} * at(b, right);
                           }
                           return sum;
                         })));
  }
}

TEST(MatMul, ThousandsOfSmallProductsAreOneStep) {
  Network net;
  Random random(1);
  const ValueId a = net.input(random.tensor({64, 64, 4, 4}));
  const ValueId product = net.add<ops::MatMul>({a, net.input(random.tensor({64, 64, 4, 4}))});
  const ValueId sum = net.add<ops::Binary>({product, a}, ops::Binary::Kind::kAdd);
  EXPECT_EQ(kernels_of(*net.check({sum}, {.threads = 2})), "batched-gemm");
}

}  // namespace
}  // namespace rush::test

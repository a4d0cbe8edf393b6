// Pools, resizing and data movement.

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/views.h"
#include "support/network.h"

namespace rush::test {
namespace {

using ops::Interpolation;
using ops::Pool;

Tensor counting(const Dims& shape, float first) {
  return tabulate(shape, [&](const Dims&) { return first++; });
}

double naive_pool(const Tensor& input, const Pool& pool, const Dims& index) {
  const size_t rank = pool.kernel.size();
  double largest = -std::numeric_limits<double>::infinity();
  double sum = 0;
  int divisor = 0;
  Dims source = index;
  for_each_index(pool.kernel, [&](const Dims& tap) {
    bool inside = true;
    bool counted = true;
    for (size_t axis = 0; axis < rank; ++axis) {
      const ops::Window& window = pool.window;
      const int64_t place = index[axis + 2] * window.strides[axis] +
                            tap[axis] * window.dilations[axis] - window.pads[axis];
      source[axis + 2] = place;
      inside = inside && place >= 0 && place < input.shape[axis + 2];
      counted = counted && place < input.shape[axis + 2] + window.pads[rank + axis];
    }
    divisor += (pool.kind == Pool::Kind::kAverageWithPadding ? counted : inside) ? 1 : 0;
    if (!inside) return;
    sum += at(input, source);
    largest = std::max<double>(largest, at(input, source));
  });
  return pool.kind == Pool::Kind::kMax ? largest : sum / divisor;
}

std::unique_ptr<ops::Resize> resize(Interpolation::Mode mode,
                                    Interpolation::Coordinates coordinates) {
  auto op = std::make_unique<ops::Resize>();
  op->interpolation = {
      .mode = mode, .coordinates = coordinates, .rounding = Interpolation::Rounding::kFloor};
  return op;
}

// Multilinear interpolation between the 2^rank corners around a half-pixel centre.
double naive_linear(const Tensor& input, const Dims& sizes, const Dims& index) {
  double sum = 0;
  Dims source = index;
  for_each_index(Dims(sizes.size(), 2), [&](const Dims& corner) {
    double weight = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const double step = static_cast<double>(input.shape[axis]) / static_cast<double>(sizes[axis]);
      const double centre = std::max((static_cast<double>(index[axis]) + 0.5) * step - 0.5, 0.0);
      source[axis] = std::min(static_cast<int64_t>(centre) + corner[axis], input.shape[axis] - 1);
      weight *= corner[axis] == 1 ? centre - std::floor(centre) : 1 - (centre - std::floor(centre));
    }
    sum += weight * at(input, source);
  });
  return sum;
}

class Spatial : public KernelTest {};
RUSH_TEST_EACH_KERNEL_SET(Spatial);

TEST_P(Spatial, PoolsMatchTheDefinition) {
  for (uint32_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto rank = random.among<size_t>({1, 2, 2, 3});
    Pool pool(static_cast<Pool::Kind>(seed % 3), {},
              {.pads = Dims(2 * rank), .ceil_mode = random.one_in(2)});
    Dims shape{random.between(1, 2), random.between(1, rank == 3 ? 9 : 40)};
    for (size_t axis = 0; axis < rank; ++axis) {
      pool.kernel.push_back(random.between(1, rank == 3 ? 3 : 4));
      pool.window.strides.push_back(random.between(1, 3));
      pool.window.dilations.push_back(random.among({1, 1, 2}));
      for (const size_t side : {axis, rank + axis})
        pool.window.pads[side] = random.between(0, pool.kernel[axis] / 2);
      shape.push_back(pool.kernel[axis] * pool.window.dilations[axis] +
                      random.between(0, rank == 3 ? 3 : 12));
    }
    const Tensor input = random.tensor_in_any_layout(shape);
    const Tensor result = run([&](Network& net) {
      return net.add<Pool>({net.input(input)}, pool.kind, pool.kernel, pool.window);
    });
    ASSERT_TRUE(is_close(
        result, tabulate(result.shape, [&](const Dims& i) { return naive_pool(input, pool, i); })));
  }
}

TEST_P(Spatial, AnAveragesDivisorStopsAtThePaddingInCeilMode) {
  const Tensor result = run([](Network& net) {
    return net.add<Pool>({net.input(counting({1, 1, 4, 4}, 1))}, Pool::Kind::kAverageWithPadding,
                         Dims{3, 3},
                         ops::Window{.strides = {2, 2}, .pads = {1, 1, 1, 1}, .ceil_mode = true});
  });
  EXPECT_TRUE(
      is_close(result, floats({1.5556F, 3.3333F, 2, 6.3333F, 11, 6, 4.5F, 7.5F, 4}, {1, 1, 3, 3})));
}

TEST_P(Spatial, AMaxPoolKeepsNanAndItsLastPartialWindow) {
  const Tensor input = counting({1, 1, 23, 23}, 0);
  input.data<float>()[0] = std::numeric_limits<float>::quiet_NaN();
  const Tensor result = run([&](Network& net) {
    return net.add<Pool>({net.input(input)}, Pool::Kind::kMax, Dims{2, 2},
                         ops::Window{.strides = {2, 2}, .ceil_mode = true});
  });
  ASSERT_EQ(result.shape, (Dims{1, 1, 12, 12}));
  EXPECT_TRUE(std::isnan(result.data<float>()[0]));
  EXPECT_EQ(result.data<float>()[143], 23 * 23 - 1);
}

TEST_P(Spatial, LinearResizeMatchesTheDefinition) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool image = seed % 2 == 0;
    const Dims shape = random.shape(image ? 4 : random.between(1, 5), image ? 11 : 5);
    Dims sizes = shape;
    for (size_t axis = image ? 2 : 0; axis < sizes.size(); ++axis)
      sizes[axis] = random.between(1, image ? 17 : 6);
    const Tensor input = random.tensor_in_any_layout(shape);
    const Tensor result = run([&](Network& net) {
      return net.add(resize(Interpolation::Mode::kLinear, Interpolation::Coordinates::kHalfPixel),
                     {net.input(input), kAbsent, net.list(sizes)});
    });
    ASSERT_TRUE(is_close(
        result, tabulate(sizes, [&](const Dims& i) { return naive_linear(input, sizes, i); })));
  }
}

TEST_P(Spatial, CubicResizeReproducesAParabola) {
  const auto parabola = [](double x) { return x * x / 16; };
  const Tensor input =
      tabulate({12, 9}, [&](const Dims& i) { return parabola(static_cast<double>(i[0])); });
  const Tensor result = run([&](Network& net) {
    auto op = resize(Interpolation::Mode::kCubic, Interpolation::Coordinates::kAsymmetric);
    op->interpolation.cubic_a = -0.5F;
    return net.add(std::move(op), {net.input(input), kAbsent, net.list({48, 9})});
  });
  for (int64_t row = 4; row < 40; ++row) {
    EXPECT_NEAR(at(result, Dims{row, 8}), parabola(static_cast<double>(row) / 4), 1e-5);
  }
}

TEST_P(Spatial, NearestResizeRoundsAWholeCoordinateExactly) {
  const Tensor result = run([](Network& net) {
    return net.add(resize(Interpolation::Mode::kNearest, Interpolation::Coordinates::kAsymmetric),
                   {net.input(counting({26}, 0)), kAbsent, net.list({64})});
  });
  EXPECT_TRUE(is_identical(result, tabulate({64}, [](const Dims& i) {
                             return std::floor(static_cast<double>(i[0]) * 26 / 64);
                           })));
}

TEST_P(Spatial, TransposesMoveEveryElement) {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t rank = random.between(1, 5);
    const Tensor input =
        random.tensor_in_any_layout(random.shape(rank, Dims{0, 20000, 300, 40, 13, 6}[rank]));
    const Dims order = random.permutation(rank);
    const Tensor result =
        run([&](Network& net) { return net.add<ops::Transpose>({net.input(input)}, order); });
    const Tensor expected{
        {input.dtype, permuted(input.shape, order)}, permuted(input.strides, order), input.memory};
    ASSERT_TRUE(is_identical(result, expected));
  }
}

TEST_P(Spatial, PadsExtendAndCropEachAxis) {
  using kernels::Border;
  for (uint32_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t rank = random.between(1, 3);
    const auto border = static_cast<Border>(seed % 4);
    const Tensor input = random.tensor_in_any_layout(random.shape(rank, 6));
    Dims pads(2 * rank);
    for (int64_t& pad : pads) pad = random.between(0, 8);
    if (input.shape[0] > (border == Border::kReflect ? pads[rank] + 1 : 1) && random.one_in(3))
      pads[0] = -1;
    const Tensor result = run([&](Network& net) {
      return net.add<ops::Pad>({net.input(input), net.list(pads), net.input(Tensor::scalar(7))},
                               border);
    });
    ASSERT_TRUE(is_identical(result, tabulate(result.shape, [&](Dims i) -> double {
                               for (int64_t axis = 0; axis < rank; ++axis) {
                                 const int64_t cropped = std::max<int64_t>(-pads[axis], 0);
                                 i[axis] = border_index(i[axis] - pads[axis] - cropped,
                                                        input.shape[axis] - cropped, border);
                                 if (i[axis] < 0) return 7;
                                 i[axis] += cropped;
                               }
                               return at(input, i);
                             })));
  }
}

}  // namespace
}  // namespace rush::test

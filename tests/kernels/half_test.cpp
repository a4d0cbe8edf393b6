#include <bit>
#include <numeric>

#include "kernels/conv_problem.h"
#include "kernels/half_conv.h"
#include "support/halves.h"

namespace rush::test::convolution {
namespace {

using Storage = Filter::Storage;

Filter any_dense_filter(Random& random) {
  return {random.among({1, 1, 3}), random.between(5, 36), random.between(1, 13)};
}

// A product of `rows` rows, as a convolution.
Problem matrix_problem(Random& random, int64_t rows, int64_t depth, int64_t outputs) {
  return {.window = {.strides = {1}, .dilations = {1}, .pads = {0, 0}},
          .kernel = {1},
          .filter = {1, outputs, depth},
          .input = pixels(random, {1, depth, rows}),
          .weights = random.tensor({1, outputs, depth, 1}),
          .bias = random.tensor({outputs}),
          .output_shape = {1, outputs, rows}};
}

class Float16Storage : public KernelTest {
 protected:
  static void expect_as_if_widened(Problem problem, bool scaled, Algorithm algorithm) {
    const Tensor halves = narrowed(problem.weights);
    const Tensor factors = Random(2).tensor({problem.output_shape[1]});
    const float* scales = scaled ? factors.data<float>() : nullptr;
    const Tensor expected =
        solve(kernel_set(), problem, packed<float>(problem.filter, widened(halves), scales),
              algorithm, 1);
    problem.filter.storage = scaled ? Storage::kScaledHalves : Storage::kHalves;
    const Tensor weights = packed<uint16_t>(problem.filter, halves, scales);
    for (const int threads : {1, 3})
      ASSERT_TRUE(
          is_identical(solve(kernel_set(), problem, weights, algorithm, threads), expected));
  }

  template <class To, class From>
  static std::vector<To> convert(std::vector<From> from, void (*kernel)(const kernels::Plane&)) {
    std::vector<To> to(from.size());
    kernel({{{to.data(), 0, 1}, {from.data(), 0, 1}}, 1, std::ssize(from)});
    return to;
  }
};
RUSH_TEST_EACH_KERNEL_SET(Float16Storage);

bool same_number(float a, float b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b);
}

TEST_P(Float16Storage, WidensEveryHalfExactly) {
  std::vector<uint16_t> halves(65536 + 3);
  std::iota(halves.begin(), halves.end(), uint16_t{7});
  const std::vector<float> floats = convert<float>(halves, kernel_set().halves->widen);
  EXPECT_TRUE(std::ranges::equal(floats, halves, same_number, {}, decode_float16));
}

TEST_P(Float16Storage, RoundsToTheNearestAndTiesToEven) {
  std::vector<float> floats{1e-40F, 1e-20F, -3e38F, 1e5F, -INFINITY, INFINITY, NAN};
  for (int bits = 0x7bff; bits >= 0; bits -= 3) {
    const float low = decode_float16(bits);
    const float tie = bits == 0x7bff ? 65520 : (low + decode_float16(bits + 1)) / 2;
    floats.insert(floats.end(),
                  {low, tie, -tie, std::nextafter(tie, 0.F), std::nextafter(tie, INFINITY)});
  }
  const auto nearest = [](float x) { return decode_float16(encode_float16(x)); };
  EXPECT_TRUE(std::ranges::equal(convert<uint16_t>(floats, kernel_set().halves->narrow), floats,
                                 same_number, decode_float16, nearest));
  std::vector<float> rounded(floats.size());
  kernel_set().activate({{{rounded.data(), 0, 1}, {floats.data(), 0, 1}}, 1, std::ssize(floats)},
                        {Function::kRoundToHalf});
  EXPECT_TRUE(std::ranges::equal(rounded, floats, same_number, {}, nearest));
}

TEST_P(Float16Storage, ConvolutionsGiveTheBitsOfWidenedWeights) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Filter filter =
        seed < 16 ? any_dense_filter(random) : Filter{random.between(2, 70), 1, 1};
    expect_as_if_widened(any_problem(random, filter, seed % 3 == 0), seed % 2 == 0,
                         Algorithm::kDirect);
  }
}

TEST_P(Float16Storage, ProductsOfFewAndManyRowsGiveThoseBits) {
  Random random(1);
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 9, 47, 100}) {
    SCOPED_TRACE(rows);
    Problem problem = matrix_problem(random, rows, random.between(1, 30), random.between(64, 150));
    problem.residual = pixels(random, problem.output_shape);
    expect_as_if_widened(problem, /*scaled=*/false, Algorithm::kDirect);
  }
}

TEST_P(Float16Storage, WeightsOfSeveralStripsGiveThoseBits) {
  Random random(1);
  expect_as_if_widened(matrix_problem(random, 70, 1100, 40), /*scaled=*/true, Algorithm::kDirect);
  expect_as_if_widened(matrix_problem(random, 100, 2, 1100), /*scaled=*/true, Algorithm::kDirect);
}

TEST_P(Float16Storage, WinogradGivesThoseBits) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Filter filter{1, random.between(5, 36), seed == 0 ? 140 : random.between(1, 20)};
    expect_as_if_widened(winograd_problem(random, filter, 5), seed % 2 == 0,
                         seed < 4 ? Algorithm::kWinogradCompact : Algorithm::kWinogradExpanded);
  }
}

class HalfArithmeticKernel : public testing::Test {
 protected:
  static const kernels::KernelSet& kernel_set() { return kernels::find_kernel_set(""); }

  void SetUp() override {
    if (kernel_set().halves->arithmetic == nullptr) GTEST_SKIP() << "no half arithmetic";
  }

  enum class Output : uint8_t { kFloats, kHalves, kHalvesThroughout };

  static Tensor compute(const Problem& problem, Output output, int threads) {
    Filter filter = problem.filter;
    filter.storage = Storage::kNormalisedHalves;
    EXPECT_TRUE(kernels::HalfConv::applies(filter));
    const Tensor weights = packed<float>(filter, problem.weights);
    const Tensor input = narrowed(problem.input);
    std::optional<Tensor> halves;
    const Tensor floats =
        solve(problem, weights, threads, [&](const auto& geometry, const auto& run) {
          kernels::HalfConv conv(kernel_set(), geometry, filter, problem.epilogue, threads);
          if (output == Output::kHalvesThroughout)
            conv.narrow_epilogue(weights.data<float>(),
                                 problem.bias ? problem.bias->data<float>() : nullptr);
          if (output != Output::kFloats) {
            const Dims& shape = problem.output_shape;
            halves =
                narrowed(Random(1).tensor(shape, channels_last_order(shape.size()), kOutputGap));
          }
          run(conv, input.data<uint16_t>(), halves ? halves->data<uint16_t>() : nullptr);
        });
    return halves ? widened(*halves) : floats;
  }

  static void check(Problem problem, Output output = Output::kFloats, double tolerance = 4e-3) {
    if (output != Output::kFloats) {
      // The tolerance follows the results, so the sums must not be far larger than the clamp.
      times(6 / std::sqrt(static_cast<float>(problem.filter.depth())), problem.weights);
      problem.residual.reset();
      problem.epilogue = {.first = {Function::kClamp, -1, 6}};
    }
    const Tensor result = compute(problem, output, 1);
    ASSERT_TRUE(is_close(result, naive_conv(problem), tolerance));
    ASSERT_TRUE(is_identical(compute(problem, output, 3), result));
  }
};

TEST_F(HalfArithmeticKernel, DenseMatchesTheDefinition) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto output = static_cast<Output>(seed % 3);
    Filter filter = any_dense_filter(random);
    if (output != Output::kFloats) filter.outputs = round_up(filter.outputs, kernels::kHalfLanes);
    check(any_problem(random, filter, random.one_in(3)), output);
  }
}

TEST_F(HalfArithmeticKernel, ProductsOfEveryHeightMatchTheDefinition) {
  Random random(1);
  for (int64_t rows = 1; rows <= 17; ++rows) {
    SCOPED_TRACE(rows);
    check(matrix_problem(random, rows, random.among({7, 64, 65, 200}), random.between(17, 40)));
  }
}

TEST_F(HalfArithmeticKernel, DepthwiseMatchesTheDefinition) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t side = random.among({2, 3, 3, 5, 7});
    const int64_t stride = random.among({1, 2});
    Problem problem{.window = {.strides = {stride, stride}},
                    .kernel = {side, side},
                    .filter = {kernels::kHalfLanes * random.between(1, 3), 1, 1}};
    complete(problem, random, 20);
    check(problem, static_cast<Output>(seed % 3));
  }
}

TEST_F(HalfArithmeticKernel, TheLargestTermsNeitherOverflowNorDrift) {
  Random random(1);
  Problem problem = matrix_problem(random, 2, 20'000, 16);
  problem.input = random.tensor(problem.input.shape, channels_last_order(3), 0);
  std::fill_n(problem.input.data<float>(), problem.input.count(), kernels::kLargestHalfInput);
  std::fill_n(problem.weights.data<float>(), problem.weights.count(), 0.9999F);
  check(problem, Output::kFloats, 1e-3);
}

TEST_F(HalfArithmeticKernel, WeightsMayLieFarOutsideTheRange) {
  for (const float size : {1e-30F, 1e-7F, 1e6F, 1e30F}) {
    SCOPED_TRACE(size);
    Random random(1);
    Problem problem = matrix_problem(random, 5, 40, 24);
    problem.bias.reset();
    const Tensor expected = naive_conv(problem);
    times(size, problem.weights);
    EXPECT_TRUE(
        is_close(times(1 / size, compute(problem, Output::kFloats, 1).clone()), expected, 4e-3));
  }
}

TEST_F(HalfArithmeticKernel, NarrowingFindsTheLargestInAnyPlace) {
  for (size_t place = 0; place < 43; ++place) {
    for (const float largest : {-3.F, 1e9F, NAN}) {
      std::vector<float> floats(43, 2);
      floats[place] = largest;
      std::vector<uint16_t> halves(floats.size());
      const uint16_t found = kernel_set().halves->arithmetic->narrow(
          {{{halves.data(), 0, 1}, {floats.data(), 0, 1}}, 1, std::ssize(floats)});
      EXPECT_EQ(found, encode_float16(std::abs(largest)));
      EXPECT_TRUE(std::ranges::equal(halves, floats, {}, {}, encode_float16));
    }
  }
}

}  // namespace
}  // namespace rush::test::convolution

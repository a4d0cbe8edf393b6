#include "kernels/conv_problem.h"

namespace rush::test::convolution {
namespace {

class ConvKernel : public KernelTest {
 protected:
  static Tensor compute(const Problem& problem, Algorithm algorithm, int threads) {
    return solve(kernel_set(), problem, packed<float>(problem.filter, problem.weights), algorithm,
                 threads);
  }

  static void check_direct(const std::function<Filter(Random&)>& choose_filter, Filter::Form form) {
    for (uint32_t seed = 0; seed < 60; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed);
      const Problem problem =
          any_problem(random, choose_filter(random), /*transposed=*/seed % 3 == 0);
      ASSERT_EQ(problem.filter.form(), form);
      const Tensor result = compute(problem, Algorithm::kDirect, 1);
      ASSERT_TRUE(is_close(result, naive_conv(problem)));
      ASSERT_TRUE(is_identical(compute(problem, Algorithm::kDirect, 3), result));
    }
  }

  static void check_winograd(const Problem& problem) {
    const Tensor result = compute(problem, Algorithm::kWinogradCompact, 1);
    ASSERT_TRUE(is_close(result, naive_conv(problem), 5e-5));
    ASSERT_TRUE(is_identical(compute(problem, Algorithm::kWinogradCompact, 3), result));
    ASSERT_TRUE(is_identical(compute(problem, Algorithm::kWinogradExpanded, 2), result));
  }
};
RUSH_TEST_EACH_KERNEL_SET(ConvKernel);

TEST_P(ConvKernel, GemmMatchesTheDefinition) {
  check_direct(
      [](Random& random) {
        return Filter{random.among({1, 1, 3}), random.between(5, 36), random.between(1, 13)};
      },
      Filter::Form::kPanels);
}

TEST_P(ConvKernel, ThinMatchesTheDefinition) {
  check_direct(
      [](Random& random) {
        return Filter{random.among({1, 1, 3}), random.between(1, 4), random.between(2, 27)};
      },
      Filter::Form::kThin);
}

TEST_P(ConvKernel, DepthwiseMatchesTheDefinition) {
  check_direct([](Random& random) { return Filter{random.between(2, 70), 1, 1}; },
               Filter::Form::kDepthwise);
}

TEST_P(ConvKernel, DepthwiseMatchesTheDefinitionOnCommonWindows) {
  for (uint32_t seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t side = random.among({3, 3, 5, 7});
    const int64_t stride = random.among({1, 2});
    Problem problem{.window = {.strides = {stride, stride}},
                    .kernel = {side, side},
                    .filter = {random.between(2, 36), 1, 1}};
    complete(problem, random, 20);
    ASSERT_TRUE(is_close(compute(problem, Algorithm::kDirect, 2), naive_conv(problem)));
  }
}

TEST_P(ConvKernel, WeightsLargerThanTheCacheMatchTheDefinition) {
  Random random(1);
  Problem problem{.window = {.strides = {2, 2}}, .kernel = {3, 3}, .filter = {1, 90, 150}};
  complete(problem, random, 3);
  EXPECT_TRUE(is_close(compute(problem, Algorithm::kDirect, 2), naive_conv(problem)));
}

TEST_P(ConvKernel, WinogradMatchesTheDefinition) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    check_winograd(winograd_problem(random, {1, random.between(5, 36), random.between(1, 20)}, 14));
  }
}

TEST_P(ConvKernel, WinogradSpansSeveralBlocksAndSlices) {
  for (uint32_t seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    check_winograd(winograd_problem(random, {1, 19, random.between(130, 280)}, 5));
    check_winograd(winograd_problem(random, {1, 17, 3}, 70));
  }
}

TEST(Dispatch, OffersTheVectorKernelsOfThisProcessorFirst) {
#if defined(__aarch64__)
  EXPECT_TRUE(std::string_view(kernels::find_kernel_set("").name).starts_with("neon"));
#elif defined(__x86_64__)
  const std::string_view best = kernels::find_kernel_set("").name;
  EXPECT_EQ(best.starts_with("avx"),
            __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
  EXPECT_EQ(best == "avx512_vnni", __builtin_cpu_supports("avx512vnni") != 0);
#endif
  EXPECT_STREQ(kernels::available_kernel_sets().back()->name, "portable");
  EXPECT_THROW(kernels::find_kernel_set("mmx"), Error);
}

}  // namespace
}  // namespace rush::test::convolution

#include "kernels/code_filter.h"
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

TEST_P(ConvKernel, DepthwiseTilesMatchTheDefinition) {
  uint32_t seed = 0;
  for (const kernels::DepthwiseShape& shape : kernel_set().depthwise_shapes) {
    for (int tried = 0; tried < 16; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed);
      const bool is_wide = tried % 4 == 0;
      Problem problem{
          .window = {.strides = {shape.stride, shape.stride}},
          .kernel = {shape.window, shape.window},
          .filter = {is_wide ? random.between(128, 140) : random.between(16, 36), 1, 1}};
      complete(problem, random, is_wide ? 2 : 22);
      if (problem.residual || (shape.stride > 1 && problem.window.dilations != Dims{1, 1}))
        continue;
      ++tried;
      const Tensor result = compute(problem, Algorithm::kDepthwise, 3);
      ASSERT_TRUE(is_close(result, naive_conv(problem)));
      ASSERT_TRUE(is_identical(compute(problem, Algorithm::kDirect, 1), result));
    }
  }
}

TEST_P(ConvKernel, WeightsLargerThanTheCacheMatchTheDefinition) {
  Random random(1);
  Problem problem{.window = {.strides = {2, 2}}, .kernel = {3, 3}, .filter = {1, 90, 150}};
  complete(problem, random, 3);
  EXPECT_TRUE(is_close(compute(problem, Algorithm::kDirect, 2), naive_conv(problem)));
}

TEST_P(ConvKernel, RegisterTilesOfEveryShapeMatchTheDefinition) {
  Random random(1);
  for (int64_t outputs = 11; outputs < 100; outputs += random.among({5, 16})) {
    for (int64_t pixels = 1; pixels < 18; ++pixels) {
      Problem problem{.window = {.strides = {1}, .dilations = {1}, .pads = {0, 0}},
                      .kernel = {1},
                      .filter = {1, outputs, 21},
                      .input = convolution::pixels(random, {1, 21, pixels}),
                      .weights = random.tensor({1, outputs, 21, 1}),
                      .bias = random.tensor({outputs}),
                      .output_shape = {1, outputs, pixels}};
      ASSERT_TRUE(is_close(compute(problem, Algorithm::kDirect, 1), naive_conv(problem)))
          << outputs << " outputs, " << pixels << " pixels";
    }
  }
}

// How deep that is depends on the cache, which must not show in the result.
TEST_P(ConvKernel, TakingADeepFilterInStretchesChangesNoBit) {
  constexpr int64_t kRows = 19;
  constexpr int64_t kOutputs = 70;
  constexpr int64_t kTapLength = 7;
  constexpr int64_t kTaps = 40;
  Random random(1);
  const Filter filter{1, kOutputs, kTapLength, kTaps};
  const Tensor input = random.tensor({kRows, filter.depth()});
  const Tensor weights = packed<float>(filter, random.tensor({kOutputs, filter.depth()}));
  const Tensor bias = random.tensor({kOutputs});
  std::vector<kernels::Tap> taps;
  for (ptrdiff_t k = 0; k < filter.depth(); k += 2 * kTapLength) taps.push_back({k, k, kTapLength});
  taps.back().length += kTapLength;
  std::vector<ptrdiff_t> rows;
  std::vector<ptrdiff_t> places;
  for (ptrdiff_t row = 0; row < kRows; ++row) {
    rows.push_back(row * filter.depth());
    places.push_back(row * kOutputs);
  }
  const auto multiply = [&](int64_t stretch) {
    const Tensor sums = Random(2).tensor({kRows, kOutputs});
    kernel_set().gemm({.input = input.data<float>(),
                       .weights = weights.data<float>(),
                       .bias = bias.data<float>(),
                       .residual = sums.data<float>(),
                       .output = sums.data<float>(),
                       .input_offsets = rows.data(),
                       .residual_offsets = places.data(),
                       .output_offsets = places.data(),
                       .pixels = kRows,
                       .taps = taps.data(),
                       .tap_count = std::ssize(taps),
                       .channels = kOutputs,
                       .depth = filter.depth(),
                       .stretch = stretch});
    return sums;
  };
  for (const int64_t stretch : {1, 30, 100, 279})
    EXPECT_TRUE(is_identical(multiply(stretch), multiply(0))) << stretch;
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

TEST(Filters, GiveBackTheWeightsThatWerePacked) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Filter filter{random.among({1, 3}), random.among({1, 3, 16, 21}),
                        random.among({1, 7, 8, 33}), random.among({1, 6})};
    const kernels::FilterStrides strides{filter.outputs * filter.depth(), filter.depth(),
                                         filter.taps, 1};
    const Tensor weights = random.tensor({filter.groups * filter.outputs, filter.depth()});
    const Tensor back = Tensor::zeros(DType::kFloat32, weights.shape);
    kernels::unpack_filter(filter, packed<float>(filter, weights).data<float>(), strides, nullptr,
                           back.data<float>());
    ASSERT_TRUE(is_identical(back, weights));

    kernels::CodeFilter of_codes(*kernels::find_kernel_set("").integers, filter, random.one_in(2));
    of_codes.run = random.among({4, 8});
    const std::vector<uint8_t> codes(weights.data<uint8_t>(),
                                     weights.data<uint8_t>() + weights.count());
    const auto form = allocate(of_codes.bytes());
    std::vector<uint8_t> codes_back(codes.size());
    kernels::pack_codes(of_codes, codes.data(), strides, kernels::kSignFlip, form.get());
    kernels::unpack_codes(of_codes, form.get(), strides, kernels::kSignFlip, codes_back.data());
    ASSERT_EQ(codes_back, codes);
  }
}

TEST(Dispatch, OffersTheVectorKernelsOfThisProcessorFirst) {
#if defined(__ARM_NEON)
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

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/memory.h"
#include "kernels/direct_conv.h"
#include "kernels/winograd_conv.h"
#include "ops/window.h"
#include "support/network.h"

namespace rush::test {
namespace {

using kernels::Activation;
using kernels::Border;
using kernels::Filter;
using kernels::Function;
using kernels::WinogradConv;

struct Problem {
  ops::Window window;
  Dims kernel;
  Filter filter;
  Tensor input;
  Tensor weights;  // [group, output, input, tap]
  std::optional<Tensor> bias;
  std::optional<Tensor> residual;
  kernels::Epilogue epilogue;
  Dims output_shape;
};

// Walks into the input one step at a time; -1 stands for a zero.
int64_t naive_border(int64_t index, int64_t size, Border border) {
  while (index < 0 || index >= size) {
    if (border == Border::kZero) return -1;
    if (border == Border::kEdge || size == 1) return index < 0 ? 0 : size - 1;
    if (border == Border::kWrap) index += index < 0 ? size : -size;
    if (border == Border::kReflect) index = index < 0 ? -index : 2 * size - 2 - index;
  }
  return index;
}

int64_t naive_source(const Problem& problem, size_t axis, int64_t output, int64_t tap) {
  const ops::Window& window = problem.window;
  const int64_t shift = tap * window.dilations[axis] - window.pads[axis];
  const int64_t size = problem.input.shape[axis + 2];
  if (!window.transposed)
    return naive_border(output * window.strides[axis] + shift, size, window.border);
  if ((output - shift) % window.strides[axis] != 0) return -1;
  return naive_border((output - shift) / window.strides[axis], size, Border::kZero);
}

double naive_activation(const Activation& activation, double x) {
  if (activation.function == Function::kTanh) return std::tanh(x);
  return activation.function == Function::kClamp
             ? std::clamp<double>(x, activation.alpha, activation.beta)
             : x;
}

Tensor naive_conv(const Problem& problem) {
  const Filter& filter = problem.filter;
  std::vector<Dims> taps;
  for_each_index(problem.kernel, [&](const Dims& tap) { taps.push_back(tap); });
  Dims source(problem.input.rank());
  return tabulate(problem.output_shape, [&](const Dims& index) {
    double sum = problem.bias ? problem.bias->data<float>()[index[1]] : 0;
    source[0] = index[0];
    source[1] = index[1] / filter.outputs * filter.inputs;
    for (int64_t tap = 0; tap < filter.taps; ++tap) {
      for (size_t axis = 0; axis < problem.kernel.size(); ++axis) {
        source[axis + 2] = naive_source(problem, axis, index[axis + 2], taps[tap][axis]);
      }
      if (std::ranges::count(source, -1) > 0) continue;
      const float* x = &at(problem.input, source);
      const float* w = problem.weights.data<float>() + index[1] * filter.depth() + tap;
      for (int64_t i = 0; i < filter.inputs; ++i) sum += double{x[i]} * w[i * filter.taps];
    }
    sum = naive_activation(problem.epilogue.first, sum);
    if (problem.residual)
      sum = naive_activation(problem.epilogue.second, sum + at(*problem.residual, index));
    return naive_activation(problem.epilogue.last, sum);
  });
}

Tensor pixels(Random& random, const Dims& shape) {
  return random.tensor(shape, channels_last_order(shape.size()), random.among({0, 0, 5}));
}

// Chooses the rest, given the kernel, the strides and the channels.
void complete(Problem& problem, Random& random, int64_t largest_size) {
  ops::Window& window = problem.window;
  Filter& filter = problem.filter;
  const size_t rank = problem.kernel.size();
  filter.taps = element_count(problem.kernel);
  if (!window.transposed)
    window.border = random.among(
        {Border::kZero, Border::kZero, Border::kReflect, Border::kEdge, Border::kWrap});
  Dims shape{random.among({1, 1, 2}), filter.groups * filter.inputs};
  for (size_t i = 0; i < 2 * rank; ++i) window.pads.push_back(random.between(0, 4));
  for (size_t axis = 0; axis < rank; ++axis) {
    window.dilations.push_back(random.among({1, 1, 2, 3}));
    const int64_t reach = (problem.kernel[axis] - 1) * window.dilations[axis];
    const int64_t pads = window.pads[axis] + window.pads[rank + axis];
    const int64_t least = std::max<int64_t>(window.transposed ? pads - reach : reach - pads, 0) + 1;
    shape.push_back(least + random.between(0, largest_size));
    if (window.transposed)
      window.output_padding.push_back(random.between(0, window.strides[axis] - 1));
  }
  problem.input = pixels(random, shape);
  problem.weights = random.tensor({filter.groups, filter.outputs, filter.inputs, filter.taps});
  problem.output_shape =
      ops::output_shape(window.resolve(shape, problem.kernel), filter.groups * filter.outputs);
  if (!random.one_in(3)) problem.bias = random.tensor({problem.output_shape[1]});
  if (random.one_in(3)) problem.residual = pixels(random, problem.output_shape);
  if (random.one_in(3))
    problem.epilogue.first = {Function::kClamp, 0, std::numeric_limits<float>::infinity()};
  if (problem.residual && random.one_in(2)) problem.epilogue.second = {Function::kClamp, -1, 2};
  if (filter.depth() < 40 && random.one_in(3)) problem.epilogue.last = {Function::kTanh};
}

Problem any_problem(Random& random, Filter filter, bool transposed) {
  Problem problem{.window = {.transposed = transposed}, .filter = filter};
  const auto rank = random.among<size_t>({1, 2, 2, 2, 3});
  for (size_t axis = 0; axis < rank; ++axis) {
    problem.kernel.push_back(rank == 3 ? random.between(1, 3) : random.among({1, 2, 3, 3, 5}));
    problem.window.strides.push_back(random.among({1, 1, 2, 3}));
  }
  const int64_t sizes[] = {0, 120, 12, 2};
  complete(problem, random, transposed ? sizes[rank] / 3 : sizes[rank]);
  return problem;
}

Problem winograd_problem(Random& random, Filter filter, int64_t largest_size) {
  Problem problem{.window = {.strides = {1, 1}}, .kernel = {3, 3}, .filter = filter};
  complete(problem, random, largest_size);
  return problem;
}

enum class Algorithm : uint8_t { kDirect, kWinogradCompact, kWinogradExpanded };

class ConvKernel : public KernelTest {
 protected:
  static Tensor compute(const Problem& problem, Algorithm algorithm, int threads) {
    const Filter& filter = problem.filter;
    Tensor weights = Tensor::empty(DType::kFloat32, {filter.size()});
    kernels::pack_filter(filter, problem.weights.data<float>(),
                         {filter.outputs * filter.depth(), filter.depth(), filter.taps, 1}, nullptr,
                         weights.data<float>());
    if (algorithm == Algorithm::kWinogradExpanded) {
      const Tensor expanded = Tensor::empty(DType::kFloat32, {WinogradConv::expanded_size(filter)});
      WinogradConv::expand(kernel_set(), filter, weights.data<float>(), expanded.data<float>());
      weights = expanded;
    }
    // The gaps between the output's pixels belong to someone else.
    constexpr int64_t kGap = 2;
    const Dims order = channels_last_order(problem.output_shape.size());
    Tensor output = Random(1).tensor(problem.output_shape, order, kGap);
    const Tensor before = Random(1).tensor(problem.output_shape, order, kGap);

    const kernels::WindowGeometry geometry = problem.window.geometry(
        {problem.input.type(), problem.input.strides}, problem.kernel,
        {output.type(), output.strides}, problem.residual ? problem.residual->strides : Dims{});
    const auto run_with = [&](const auto& conv) {
      ThreadPool pool(threads);
      const size_t bytes = round_up(static_cast<int64_t>(conv.scratch_bytes()), kCacheLine);
      const auto scratch = allocate(bytes * threads);
      conv.run({problem.input.data<float>(), weights.data<float>(),
                problem.bias ? problem.bias->data<float>() : nullptr,
                problem.residual ? problem.residual->data<float>() : nullptr, output.data<float>()},
               Team(&pool, scratch.get(), bytes));
    };
    if (algorithm == Algorithm::kDirect) {
      run_with(kernels::DirectConv(kernel_set(), geometry, filter, problem.epilogue, threads));
    } else {
      EXPECT_TRUE(WinogradConv::applies(geometry, filter));
      run_with(WinogradConv(kernel_set(), geometry, filter, problem.epilogue,
                            algorithm == Algorithm::kWinogradExpanded));
    }
    const int64_t stride = output.shape[1] + kGap;
    for (int64_t end = stride; end < output.count() / output.shape[1] * stride; end += stride) {
      EXPECT_TRUE(std::equal(output.data<float>() + end - kGap, output.data<float>() + end,
                             before.data<float>() + end - kGap));
    }
    return output;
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
  EXPECT_STREQ(kernels::find_kernel_set("").name, "neon");
#elif defined(__x86_64__)
  const bool wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  EXPECT_STREQ(kernels::find_kernel_set("").name, wide ? "avx2" : "portable");
#endif
  EXPECT_STREQ(kernels::available_kernel_sets().back()->name, "portable");
  EXPECT_THROW(kernels::find_kernel_set("mmx"), Error);
}

}  // namespace
}  // namespace rush::test

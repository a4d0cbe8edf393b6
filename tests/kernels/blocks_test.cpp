#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "base/number_formats.h"
#include "base/pool/crew.h"
#include "kernels/block_matrix.h"
#include "kernels/block_product.h"
#include "support/network.h"

namespace rush::test {
namespace {

using kernels::BlockLayout;
using kernels::BlockProduct;
using BlockMethod = BlockProduct::Method;
using BlockZeros = BlockLayout::Zeros;

BlockLayout random_block_layout(Random& random, BlockMethod method) {
  BlockLayout layout{
      .channels = random.between(1, 50),
      .depth = random.one_in(3) ? random.among({16, 64, 256}) : random.between(1, 300),
      .block = method == BlockMethod::kIntegers ? random.among({16, 32, 48, 256})
                                                : random.among({8, 24, 32, 512}),
      .bits = random.among({4, 8}),
      .half_scales = random.one_in(2),
      .zeros = random.among({BlockZeros::kUniform, BlockZeros::kBytes})};
  if (method == BlockMethod::kExpanding && random.one_in(3)) layout.zeros = BlockZeros::kFloats;
  layout.blocks = ceil_div(layout.depth, layout.block);
  layout.words = round_up(layout.depth, kernels::kBlockStep) * layout.bits / 32;
  layout.uniform_zero = static_cast<uint8_t>(random.between(0, (1 << layout.bits) - 1));
  return layout;
}

// Random weights, as plain matrices and packed before an unreadable page.
struct BlockWeightsCase {
  BlockWeightsCase(Random& random, const BlockLayout& shape, std::optional<int> every_code = {})
      : layout(shape),
        codes(layout.channels * layout.depth),
        scales(random.tensor({layout.channels, layout.blocks})),
        zeros(random.tensor({layout.channels, layout.blocks})),
        packed(random.tensor({kernels::BlockSizes(layout).total() / 4})) {
    const int most = (1 << layout.bits) - 1;
    for (uint8_t& code : codes) {
      code = static_cast<uint8_t>(every_code ? *every_code & most : random.between(0, most));
    }
    for (int64_t i = 0; i < scales.count(); ++i) {
      scales.data<float>()[i] = decode_float16(encode_float16(scales.data<float>()[i] / 16));
      float& zero = zeros.data<float>()[i];
      zero = std::abs(zero) * static_cast<float>(most);
      if (layout.zeros == BlockZeros::kBytes) zero = std::round(zero);
      if (layout.zeros == BlockZeros::kUniform) zero = layout.uniform_zero;
    }
    pack();
  }

  double weight(int64_t channel, int64_t k) const {
    const int64_t i = channel * layout.blocks + k / layout.block;
    return (codes[channel * layout.depth + k] - double{zeros.data<float>()[i]}) *
           scales.data<float>()[i];
  }

  BlockLayout layout;
  std::vector<uint8_t> codes;
  Tensor scales;
  Tensor zeros;
  Tensor packed;

 private:
  template <class Convert>
  void pack_parameters(const Tensor& values, int64_t start, const Convert& convert) const {
    kernels::pack_block_parameters(
        layout,
        [&](int64_t channel, int64_t block) {
          return convert(values.data<float>()[channel * layout.blocks + block]);
        },
        reinterpret_cast<decltype(convert(0))*>(packed.data() + start));
  }

  void pack() const {
    const kernels::BlockSizes sizes(layout);
    const auto same = [](float x) { return x; };
    layout.half_scales ? pack_parameters(scales, 0, encode_float16)
                       : pack_parameters(scales, 0, same);
    if (layout.zeros == BlockZeros::kFloats) pack_parameters(zeros, sizes.scales, same);
    if (layout.zeros == BlockZeros::kBytes) {
      pack_parameters(zeros, sizes.scales, [](float x) { return static_cast<uint8_t>(x); });
    }
    kernels::pack_block_codes(layout, {codes.data(), layout.depth, 1, layout.bits},
                              reinterpret_cast<uint32_t*>(packed.data() + sizes.parameters()));
  }
};

struct BlockProblem {
  BlockWeightsCase weights;
  BlockMethod method;
  Tensor input;
  std::optional<Tensor> bias;
  std::optional<Tensor> residual;
  kernels::Epilogue epilogue;
};

BlockProblem random_block_problem(Random& random, BlockMethod method) {
  const BlockLayout layout = random_block_layout(random, method);
  // Several bands of rows, where that is cheap.
  const bool tall = layout.channels * layout.depth < 600 && random.one_in(2);
  const int64_t rows = tall ? random.between(145, 150) : random.between(1, 10);
  const auto matrix = [&](int64_t columns) {
    return random.tensor({rows, columns}, Dims{0, 1}, random.among({0, 3}));
  };
  BlockProblem problem{{random, layout}, method, matrix(layout.depth)};
  if (random.one_in(2)) problem.bias = random.tensor({layout.channels});
  if (random.one_in(3)) problem.epilogue.first = {kernels::Function::kClamp, -1, 2};
  if (random.one_in(2)) problem.residual = matrix(layout.channels);
  if (problem.residual && random.one_in(3))
    problem.epilogue.second = {kernels::Function::kClamp, -2, 1};
  if (random.one_in(3)) problem.epilogue.last = {kernels::Function::kLeakyRelu, 0.25F};
  return problem;
}

// A row as the product takes it: for integers, rounded to 255 steps in each block.
std::vector<double> row_as_taken(const BlockProblem& problem, int64_t row) {
  const BlockLayout& layout = problem.weights.layout;
  const float* x = problem.input.data<float>() + row * problem.input.strides[0];
  std::vector<double> taken(x, x + layout.depth);
  for (int64_t first = 0; problem.method == BlockMethod::kIntegers && first < layout.depth;
       first += layout.block) {
    const int64_t end = std::min(first + layout.block, layout.depth);
    float size = 0;
    for (int64_t k = first; k < end; ++k) size = std::max(size, std::abs(x[k]));
    for (int64_t k = first; size > 0 && k < end; ++k) {
      taken[k] = std::rint(x[k] * (127 / size)) * double{size} / 127;
    }
  }
  return taken;
}

Tensor block_product_by_definition(const BlockProblem& problem) {
  const auto clamped = [](double x, const kernels::Activation& bounds) {
    if (bounds.function != kernels::Function::kClamp) return x;
    return std::clamp<double>(x, bounds.alpha, bounds.beta);
  };
  std::vector<double> row;
  return tabulate({problem.input.shape[0], problem.weights.layout.channels}, [&](const Dims& i) {
    if (i[1] == 0) row = row_as_taken(problem, i[0]);
    double sum = problem.bias ? at(*problem.bias, i) : 0;
    for (int64_t k = 0; k < std::ssize(row); ++k) sum += row[k] * problem.weights.weight(i[1], k);
    sum = clamped(sum, problem.epilogue.first);
    if (problem.residual) sum = clamped(sum + at(*problem.residual, i), problem.epilogue.second);
    const bool leaks = problem.epilogue.last.function == kernels::Function::kLeakyRelu;
    return leaks && sum < 0 ? sum * problem.epilogue.last.alpha : sum;
  });
}

Tensor block_product_on(const kernels::KernelSet& kernels, const BlockProblem& problem,
                        int threads = 1) {
  Random random(0);
  const int64_t rows = problem.input.shape[0];
  Tensor output = random.tensor({rows, problem.weights.layout.channels}, Dims{0, 1}, 1);
  const auto stride = [](const Tensor& matrix) {
    return static_cast<ptrdiff_t>(matrix.strides[0]);
  };
  const BlockProduct product(kernels, problem.method,
                             {.weights = {problem.weights.layout},
                              .rows = rows,
                              .input_stride = stride(problem.input),
                              .residual_stride = problem.residual ? stride(*problem.residual) : 0,
                              .output_stride = stride(output),
                              .epilogue = problem.epilogue});
  const Tensor prepared = random.tensor({product.prepared_floats()});
  const Tensor scratch =
      random.tensor({static_cast<int64_t>(product.scratch_bytes()) / 4 * threads});
  std::fill_n(prepared.data<float>(), prepared.count(), std::numeric_limits<float>::quiet_NaN());
  ThreadPool pool(threads, threads);
  Crew crew(&pool, threads);
  product.run({problem.input.data<float>(), problem.weights.packed.data(),
               problem.bias ? problem.bias->data<float>() : nullptr,
               problem.residual ? problem.residual->data<float>() : nullptr, output.data<float>(),
               prepared.data<float>()},
              Team(&crew, scratch.data(), product.scratch_bytes()));
  return output;
}

class BlockKernels : public KernelTest {
 protected:
  static void check_random_products(BlockMethod method) {
    for (uint32_t seed = 0; seed < 40; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed);
      const BlockProblem problem = random_block_problem(random, method);
      const Tensor result = block_product_on(kernel_set(), problem);
      // Clamps hide the sums' size, which is what their errors go with.
      ASSERT_TRUE(is_close(result, block_product_by_definition(problem), 1e-4));
      ASSERT_TRUE(is_identical(block_product_on(kernel_set(), problem, 3), result));
    }
  }
};
RUSH_TEST_EACH_KERNEL_SET(BlockKernels);

TEST_P(BlockKernels, ExpandInRegisters) { check_random_products(BlockMethod::kInRegisters); }

TEST_P(BlockKernels, ExpandPanelsForManyRows) { check_random_products(BlockMethod::kExpanding); }

TEST_P(BlockKernels, MultiplyQuantisedRows) { check_random_products(BlockMethod::kIntegers); }

TEST_P(BlockKernels, GiveThePortableBitsOnQuantisedRows) {
  for (uint32_t seed = 100; seed < 120; ++seed) {
    Random random(seed);
    const BlockProblem problem = random_block_problem(random, BlockMethod::kIntegers);
    ASSERT_TRUE(is_identical(block_product_on(kernel_set(), problem),
                             block_product_on(kernels::find_kernel_set("portable"), problem)))
        << seed;
  }
}

TEST_P(BlockKernels, NeverSaturate) {
  Random random(0);
  for (const int bits : {4, 8}) {
    for (const int code : {0, 255}) {
      const BlockLayout layout{.channels = 16,
                               .depth = 256,
                               .block = 256,
                               .blocks = 1,
                               .words = 8 * bits,
                               .bits = bits,
                               .zeros = BlockZeros::kBytes};
      const BlockProblem problem{
          {random, layout, code}, BlockMethod::kIntegers, tabulate({2, 256}, [](const Dims& i) {
            return i[0] * 254 - 127;
          })};
      EXPECT_TRUE(is_close(block_product_on(kernel_set(), problem),
                           block_product_by_definition(problem), 1e-7));
    }
  }
}

// Taking the zero point out of the sum afterwards would leave the outlier's rounding error.
TEST_P(BlockKernels, LoseNothingToAnOutlierThatMeetsZeros) {
  Random random(0);
  const BlockLayout layout{.channels = 16,
                           .depth = 32,
                           .block = 32,
                           .blocks = 1,
                           .words = 8,
                           .bits = 8,
                           .uniform_zero = 200};
  const BlockProblem problem{
      {random, layout, 200}, BlockMethod::kInRegisters, tabulate({1, 32}, [](const Dims& i) {
        return i[1] == 5 ? 1e9 : 0.1;
      })};
  EXPECT_TRUE(is_identical(block_product_on(kernel_set(), problem),
                           Tensor::zeros(DType::kFloat32, {1, 16})));
}

TEST_P(BlockKernels, QuantiseRowsOfAnySize) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float elements[] = {0, 1e-44F, 1e-30F, 1e30F, kInfinity, -kInfinity, std::nanf("")};
  Random random(0);
  const BlockLayout layout{.channels = 3,
                           .depth = 40,
                           .block = 16,
                           .blocks = 3,
                           .words = 5,
                           .bits = 4,
                           .uniform_zero = 8};
  for (const float element : elements) {
    for (const int64_t place : {0, 21, 39}) {
      const BlockProblem problem{
          {random, layout, 11}, BlockMethod::kIntegers, tabulate({1, 40}, [&](const Dims& i) {
            return i[1] == place ? element : 0;
          })};
      const Tensor result = block_product_on(kernel_set(), problem);
      for (int64_t channel = 0; channel < layout.channels; ++channel) {
        const double expected = element * problem.weights.weight(channel, place);
        const float actual = result.data<float>()[channel];
        if (std::isfinite(element)) {
          EXPECT_NEAR(actual, expected, std::abs(expected) * 1e-6 + 1e-40) << element;
        } else {
          EXPECT_TRUE(std::isnan(actual)) << element;
        }
      }
    }
  }
}

TEST(BlockMatrix, GivesBackEachChannel) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const BlockWeightsCase weights(random, random_block_layout(random, BlockMethod::kExpanding));
    const BlockLayout& layout = weights.layout;
    const Tensor table = random.tensor({layout.channels, layout.depth});
    for (int64_t channel = 0; channel < layout.channels; ++channel) {
      kernels::expand_channel(kernels::block_matrix_at(layout, weights.packed.data()), channel,
                              table.data<float>() + channel * layout.depth);
    }
    const auto weight = [&](const Dims& i) { return weights.weight(i[0], i[1]); };
    ASSERT_TRUE(is_close(table, tabulate(table.shape, weight), 1e-6)) << seed;
  }
}

}  // namespace
}  // namespace rush::test

// Every instruction set must give the definition's very bits, and so they all agree.

#include "ops/integer_product.h"

#include <algorithm>
#include <cmath>

#include "kernels/processor.h"
#include "ops/evaluate.h"
#include "ops/generic_conv.h"
#include "ops/generic_matmul.h"
#include "support/codes.h"
#include "support/vnni_emulator.h"

namespace rush::test {
namespace {

using ops::IntegerProduct;

struct CodeProduct {
  std::optional<ops::Window> window;  // none for a matrix product
  int64_t groups = 1;
  Tensor input;
  Tensor weights;
  int64_t channels = 0;
  int64_t input_zero = 0;
  Dims weight_zeros;
  Dims bias;
  std::vector<float> scales;
  std::vector<float> shifts;  // may be empty
  DType result = DType::kInt32;
  kernels::CodeRange range;

  std::unique_ptr<IntegerProduct> op() const {
    std::unique_ptr<IntegerProduct> product = std::make_unique<ops::IntegerMatMul>(result);
    if (window) product = std::make_unique<ops::IntegerConv>(result, *window, groups);
    product->result_range = range;
    return product;
  }

  std::vector<Tensor> operands() const {
    std::vector<Tensor> all{input,
                            weights,
                            integers(DType::kInt32, {input_zero}, {}),
                            integers(DType::kInt32, weight_zeros, {channels}),
                            integers(DType::kInt32, bias, {channels}),
                            Tensor::of(scales, {channels})};
    if (!shifts.empty()) all.push_back(Tensor::of(shifts, {channels}));
    return all;
  }

  int64_t channel_of_weight(int64_t index) const {
    if (!window) return index % channels;
    const int64_t taps = element_count(DimSpan(weights.shape).subspan(2));
    const int64_t row = index / taps / weights.shape[1];
    if (!window->transposed) return row;
    return row / (weights.shape[0] / groups) * weights.shape[1] + index / taps % weights.shape[1];
  }

  // By the plain loops for int32, which share nothing with the kernels.
  Tensor exact_sums() const {
    Dims x = input.to_ints();
    Dims w = weights.to_ints();
    for (int64_t& code : x) code -= input_zero;
    for (int64_t i = 0; i < std::ssize(w); ++i) w[i] -= weight_zeros[channel_of_weight(i)];
    const Tensor a = integers(DType::kInt32, x, input.shape);
    const Tensor b = integers(DType::kInt32, w, weights.shape);
    const ops::Cpu cpu{kernels::find_kernel_set("portable")};
    const Tensor* factors[] = {&a, &b};
    return window ? ops::evaluate(ops::GenericConv(*window, groups), factors, cpu)[0]
                  : ops::evaluate(ops::GenericMatMul(), factors, cpu)[0];
  }

  Tensor expected() const {
    const Tensor sums = exact_sums();
    const int64_t inner = window ? element_count(DimSpan(sums.shape).subspan(2)) : 1;
    Dims whole = sums.to_ints();
    std::vector<float> reals;
    for (int64_t i = 0; i < std::ssize(whole); ++i) {
      const int64_t channel = i / inner % channels;
      whole[i] += bias[channel];
      // Volatile, so that it is rounded before the sum.
      const volatile float scaled = static_cast<float>(whole[i]) * scales[channel];
      reals.push_back(shifts.empty() ? scaled : scaled + shifts[channel]);
      if (!ops::is_byte_code(result)) continue;
      whole[i] =
          std::clamp<int64_t>(std::llrint(reals.back()) + range.zero, range.low, range.high) -
          range.flip;
    }
    return result == DType::kFloat32 ? Tensor::of(reals, sums.shape)
                                     : integers(result, whole, sums.shape);
  }
};

void choose_numbers(Random& random, CodeProduct& product) {
  const DType weights = product.weights.dtype;
  const int64_t centre = weights == DType::kUint8 ? 128 : 0;
  const bool symmetric = random.one_in(2);
  const bool shifted = random.one_in(2);
  if (random.one_in(4)) {  // small enough for vpmaddubsw
    for (uint8_t& code : std::span(product.weights.data<uint8_t>(), product.weights.count()))
      code = static_cast<uint8_t>(code % 129 - 64 + centre);
  }
  product.input_zero = any_code(random, product.input.dtype);
  for (int64_t channel = 0; channel < product.channels; ++channel) {
    product.weight_zeros.push_back(symmetric ? centre : any_code(random, weights));
    product.bias.push_back(random.between(-20'000, 20'000));
    // Powers of two make ties.
    product.scales.push_back(1.F / static_cast<float>(random.among({512, 1024, 777, 3001})));
    if (shifted) product.shifts.push_back(static_cast<float>(random.between(-99, 99)) / 4);
  }
  product.result = random.among({DType::kUint8, DType::kInt8, DType::kInt32, DType::kFloat32});
  product.range = any_format(random, 1).range();
  product.range.flip = product.result == DType::kInt8 ? kernels::kSignFlip : 0;
  product.range.low = random.among({0, 0, 30});
  product.range.high = random.among({255, 255, 200});
}

CodeProduct random_code_convolution(Random& random, bool depthwise, int64_t largest) {
  CodeProduct product{.window = ops::Window{.transposed = random.one_in(5)}};
  ops::Window& window = *product.window;
  product.groups = depthwise ? random.among({2, 7, 16, 32, 41, 72}) : random.among({1, 1, 1, 3});
  const int64_t inputs = depthwise ? 1 : random.among({1, 3, 4, 8, 13, 16, 20});
  const int64_t outputs = depthwise ? 1 : random.among({1, 5, 16, 24, 33, 50, 70});
  product.channels = product.groups * outputs;
  Dims weights =
      window.transposed ? Dims{product.groups * inputs, outputs} : Dims{product.channels, inputs};
  Dims input{random.among({1, 1, 2}), product.groups * inputs};
  const int64_t rank = random.among({1, 2, 2});
  for (int64_t axis = 0; axis < rank; ++axis) {
    weights.push_back(depthwise ? random.among({1, 3, 3, 3, 5}) : random.between(1, 3));
    window.strides.push_back(random.among({1, 1, 2}));
    window.dilations.push_back(random.among({1, 1, 1, 2}));
    const int64_t reach = (weights.back() - 1) * window.dilations.back();
    input.push_back(std::max<int64_t>(reach, 4) +
                    random.between(1, axis + 1 == rank ? largest : 2));
  }
  for (int64_t i = 0; i < 2 * rank; ++i) window.pads.push_back(random.between(0, 2));
  const Dims order =
      random.one_in(3) ? random.permutation(rank + 2) : channels_last_order(rank + 2);
  product.input = random.codes(any_code_type(random), input, order);
  product.weights = random.codes(any_code_type(random), weights);
  choose_numbers(random, product);
  return product;
}

CodeProduct random_code_matrices(Random& random, int64_t most_rows) {
  CodeProduct product;
  const int64_t depth = random.among({0, 1, 7, 8, 16, 36, 67});
  product.channels = random.among({1, 9, 16, 40, 64, 81});
  Dims a = random.among<Dims>({{}, {1}, {1}, {2, 1}, {3, 2, 1}});
  if (!a.empty()) a.back() = random.between(1, most_rows);
  a.push_back(depth);
  Dims b = random.among<Dims>({{}, {}, {2}, {3, 1}});
  b.insert(b.end(), {depth, product.channels});
  product.input = random.codes(any_code_type(random), a, random.permutation(a.size()));
  product.weights = random.codes(any_code_type(random), b, random.permutation(b.size()));
  choose_numbers(random, product);
  return product;
}

class IntegerProducts : public KernelTest {
 protected:
  // The weights and the parameters are each constant or not.
  static void check(const CodeProduct& product, int seed) {
    const Tensor actual = run([&](Network& network) {
      std::vector<ValueId> inputs;
      for (const Tensor& operand : product.operands()) {
        const bool constant = !inputs.empty() && (inputs.size() == 1 ? seed % 3 : seed % 4) != 0;
        inputs.push_back(constant ? network.constant(operand) : network.input(operand));
      }
      return network.add(product.op(), inputs);
    });
    EXPECT_TRUE(is_identical(actual, product.expected())) << "seed " << seed;
  }
};
RUSH_TEST_EACH_KERNEL_SET(IntegerProducts);

TEST_P(IntegerProducts, ConvolutionsAreExact) {
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    check(random_code_convolution(random, false, 6), seed);
  }
}

TEST_P(IntegerProducts, DepthwiseConvolutionsAreExact) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    check(random_code_convolution(random, true, 16), seed);
  }
}

TEST_P(IntegerProducts, MatrixProductsAreExact) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    check(random_code_matrices(random, 14), seed);
  }
}

CodeProduct uniform_matrices(int64_t rows, int64_t depth, int64_t columns) {
  return {.input = integers(DType::kUint8, Dims(rows * depth, 255), {rows, depth}),
          .channels = columns,
          .weight_zeros = Dims(columns, 0),
          .bias = Dims(columns, 0),
          .scales = std::vector<float>(columns, 1)};
}

TEST_P(IntegerProducts, TheLargestFactorsDoNotSaturate) {
  for (const Dims& pair :
       {Dims{127, 127}, {-128, -128}, {64, 64}, {64, 65}, {-64, -65}, {127, -128}}) {
    CodeProduct product = uniform_matrices(7, 32, 16);
    Dims weights;
    for (int64_t i = 0; i < 32 * 16; ++i) weights.push_back(pair[i / 16 % 2]);
    product.weights = integers(DType::kInt8, weights, {32, 16});
    check(product, 1);
  }
}

TEST_P(IntegerProducts, WeightsThatOutgrowTheCacheAreTakenColumnByColumn) {
  Random random(1);
  CodeProduct product{.input = random.codes(DType::kUint8, {2, 520}),
                      .weights = random.codes(DType::kInt8, {520, 530}),
                      .channels = 530};
  choose_numbers(random, product);
  check(product, 1);
}

#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
TEST(IntegerProductsWithAvxVnni, AreExactUnderEmulation) {
  const kernels::ProcessorFeatures has = kernels::detect_processor_features();
  if (!has.avx2 || has.avx_vnni) GTEST_SKIP() << "the processor has AVX-VNNI, or lacks AVX2";
  kernels::KernelSet set = kernels::find_kernel_set("avx2");
  const kernels::IntegerKernels vnni = kernels::with_gemm(*set.integers, kernels::kAvxVnniGemm);
  set.integers = &vnni;
  const VnniEmulator emulator;
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const CodeProduct product =
        seed % 8 == 0 ? random_code_convolution(random, false, 2) : random_code_matrices(random, 8);
    const std::vector<Tensor> operands = product.operands();
    std::vector<const Tensor*> inputs;
    for (const Tensor& operand : operands) inputs.push_back(&operand);
    EXPECT_TRUE(is_identical(ops::evaluate(*product.op(), inputs, {set})[0], product.expected()))
        << "seed " << seed;
  }
  EXPECT_GT(VnniEmulator::instructions_emulated(), 1000);
}
#endif

}  // namespace
}  // namespace rush::test

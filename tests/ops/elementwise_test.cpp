#include "ops/elementwise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/scalar_math.h"
#include "support/network.h"

namespace rush::test {
namespace {

using kernels::Activation;
using kernels::Function;
using Kind = ops::Binary::Kind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

#if defined(__arm__)
constexpr double kLeastStep = std::numeric_limits<float>::min();  // its vectors have no subnormals
#else
constexpr double kLeastStep = 2e-45;
#endif

struct FunctionCase {
  Activation activation;
  double (*exact)(double);
  // Where the function is a difference of nearly equal numbers, as it is in PyTorch.
  double absolute_error = 1e-37;
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

constexpr FunctionCase kFunctions[] = {
    {{Function::kClamp, -1, 6}, [](double x) { return std::clamp(x, -1.0, 6.0); }},
    {{Function::kLeakyRelu, 0.25F}, [](double x) { return x < 0 ? x / 4 : x; }},
    {{Function::kHardSigmoid, 0.25F, 0.5F},
     [](double x) { return std::clamp(x / 4 + 0.5, 0.0, 1.0); }},
    {{Function::kHardSwish, 0.25F, 0.5F},
     [](double x) { return x * std::clamp(x / 4 + 0.5, 0.0, 1.0); }},
    {{Function::kSigmoid}, sigmoid},
    {{Function::kSilu}, [](double x) { return x * sigmoid(x); }, 1e-35},
    {{Function::kTanh}, [](double x) { return std::tanh(x); }},
    {{Function::kGelu},
     [](double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); },
     1e-6},
    {{Function::kGeluTanh},
     [](double x) {
       return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
     },
     1e-7},
    {{Function::kErf}, [](double x) { return std::erf(x); }},
    {{Function::kExp}, [](double x) { return std::exp(x); }, kLeastStep},
    {{Function::kSqrt}, [](double x) { return std::sqrt(x); }},
};

Tensor arguments_of_every_size() {
  std::vector<float> values{0,     kInfinity, -kInfinity, kNan,  88.7F,
                            88.8F, -87.5F,    -100,       3e38F, -3e38F};
  for (int step = -600; step < 200; ++step) {
    const float size = std::pow(1.03F, static_cast<float>(step));
    values.insert(values.end(), {size, -size});
  }
  return Tensor::of(values, {std::ssize(values)});
}

class Elementwise : public KernelTest {};
RUSH_TEST_EACH_KERNEL_SET(Elementwise);

TEST_P(Elementwise, FunctionsKeepSixDigitsEverywhere) {
  const Tensor input = arguments_of_every_size();
  for (const FunctionCase& function : kFunctions) {
    const Tensor result = run([&](Network& net) {
      return net.add<ops::Activate>({net.input(input)}, function.activation);
    });
    for (int64_t i = 0; i < input.count(); ++i) {
      const float x = input.data<float>()[i];
      const float got = result.data<float>()[i];
      const auto exact = static_cast<float>(function.exact(x));
      const bool same = got == exact || (std::isnan(got) && std::isnan(exact));
      ASSERT_TRUE(same ||
                  std::abs(got - exact) <= 1.5e-6 * std::abs(exact) + function.absolute_error)
          << "function " << static_cast<int>(function.activation.function) << " of " << x << " is "
          << got << ", not " << exact;
    }
  }
}

float naive_binary(Kind kind, float a, float b) {
  const float results[] = {
      a + b, a - b, a * b, a / b, std::max(a, b), std::min(a, b), a < 0 ? a * b : a};
  return results[static_cast<int>(kind)];
}

TEST_P(Elementwise, ArithmeticBroadcastsInEveryLayout) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t rank = random.between(0, 5);
    const Dims shape = random.shape(rank, rank < 3 ? 200 : 9);
    const auto operand = [&] {
      Dims part(shape.begin() + (random.one_in(3) ? random.between(0, rank) : 0), shape.end());
      for (int64_t& size : part) size = random.one_in(4) ? 1 : size;
      return random.tensor_in_any_layout(part);
    };
    const Tensor a = operand();
    const Tensor b = operand();
    const auto kind = static_cast<Kind>(seed % 7);
    const Tensor result =
        run([&](Network& net) { return net.add<ops::Binary>({net.input(a), net.input(b)}, kind); });
    ASSERT_TRUE(is_identical(
        result, tabulate(broadcast_shapes(a.shape, b.shape),
                         [&](const Dims& i) { return naive_binary(kind, at(a, i), at(b, i)); })));
  }
}

TEST_P(Elementwise, MaxAndMinLetNanThrough) {
  const auto apply = [](Kind kind) {
    return run([&](Network& net) {
      return net.add<ops::Binary>(
          {net.input(floats({kNan, 1, kInfinity, -kInfinity, kInfinity, -kInfinity})),
           net.input(floats({1, kNan, kNan, kNan, -kInfinity, kInfinity}))},
          kind);
    });
  };
  EXPECT_TRUE(
      is_identical(apply(Kind::kMax), floats({kNan, kNan, kNan, kNan, kInfinity, kInfinity})));
  EXPECT_TRUE(
      is_identical(apply(Kind::kMin), floats({kNan, kNan, kNan, kNan, -kInfinity, -kInfinity})));
}

TEST(ScalarMath, IntegersNeverTrap) {
  namespace scalar = ops::scalar;
  constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
  EXPECT_EQ(scalar::divide<int64_t>(7, 0), 0);
  EXPECT_EQ(scalar::divide<int64_t>(kLowest, -1), kLowest);
  EXPECT_EQ(scalar::remainder<int64_t>(kLowest, -1), 0);
  EXPECT_EQ(scalar::modulo<int64_t>(-7, 3), 2);
  EXPECT_EQ(scalar::abs(kLowest), kLowest);
  EXPECT_EQ(scalar::power<int64_t>(-1, -3), -1);
  EXPECT_EQ(scalar::power<int64_t>(3, 39), 4052555153018976267);
  EXPECT_EQ(scalar::convert<int32_t>(kNan), 0);
  EXPECT_EQ(scalar::convert<int64_t>(-kInfinity), kLowest);
  EXPECT_EQ(scalar::convert<uint8_t>(300.F), 255);
}

}  // namespace
}  // namespace rush::test

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/views.h"
#include "support/codes.h"

namespace rush::test {
namespace {

using ops::CodeFormat;

// Builds layers from real values to real values that codes stand behind.
class CodedNetwork {
 public:
  CodedNetwork(Network& network, uint32_t seed) : network_(network), random_(seed) {}

  Network& network() const { return network_; }
  Random& random() { return random_; }

  ValueId input(const Dims& shape) {
    const CodeFormat format = any_format(random_, 0.01F);
    const Tensor codes = random_.codes(format.dtype, shape, random_.permutation(shape.size()));
    return dequantized(network_, network_.input(codes), format);
  }
  ValueId output(ValueId real) { return quantized(network_, real, any_format(random_, 0.02F)); }
  ValueId rounded(ValueId real) {
    const CodeFormat format = any_format(random_, 0.02F);
    return dequantized(network_, quantized(network_, real, format), format);
  }
  ValueId weights(const Dims& shape, int64_t axis) {
    std::vector<float> scales(shape[axis]);
    for (float& scale : scales) scale = any_format(random_, 0.001F).scale;
    return network_.add<ops::Dequantize>({network_.constant(random_.codes(DType::kInt8, shape)),
                                          network_.constant(Tensor::of(scales, {shape[axis]}))},
                                         ops::Granularity{axis});
  }
  ValueId convolve(ValueId x, const Dims& shape, int64_t groups = 1) {
    return network_.add<ops::Conv>(
        {x, weights(shape, 0), network_.constant(random_.tensor({shape[0]}))},
        ops::Window{.pads = Dims(4, shape[2] / 2)}, groups);
  }
  ValueId activate(ValueId x, const kernels::Activation& function) const {
    return network_.add<ops::Activate>({x}, function);
  }
  ValueId relu6(ValueId x) const { return activate(x, {kernels::Function::kClamp, 0, 6}); }
  ValueId binary(ops::Binary::Kind kind, ValueId a, ValueId b) const {
    return network_.add<ops::Binary>({a, b}, kind);
  }
  ValueId mean(ValueId x, const Dims& axes, bool keep) const {
    return network_.add<ops::Reduce>({x, network_.list(axes)}, ops::Reduce::Kind::kMean,
                                     ops::Reduce::Default::kAll, keep);
  }

 private:
  Network& network_;
  Random random_;
};

class IntegerFusion : public KernelTest {
 protected:
  using Build = std::function<ValueId(CodedNetwork&)>;

  // The steps but for those that rearrange codes, and the result.
  static std::pair<std::string, Tensor> run_fused(Network& network, ValueId output,
                                                  const char* kernels) {
    const auto session = network.load({output}, {.threads = 2, .instruction_set = kernels});
    session->run();
    std::string steps;
    for (const Trace::Row& row : session->trace().rows()) {
      const std::string_view name = row.entry->step.kernel;
      if (name != "int8-frame" && name != "copy")
        steps.append(steps.empty() ? "" : " ").append(name);
    }
    return {steps, output_of(*session)};
  }

  // Within a step of the float arithmetic that it stands for, and the portable kernels' very bits.
  static void check_layer(const std::string& steps, const Build& build, int seeds = 8) {
    for (int seed = 0; seed < seeds; ++seed) {
      std::vector<Tensor> results;
      for (const char* kernels : {kernel_set().name, "portable"}) {
        Network network;
        CodedNetwork layers(network, seed);
        const ValueId output = layers.output(build(layers));
        const Dims wanted = network.eager(output).to_ints();
        const auto [taken, result] = run_fused(network, output, kernels);
        EXPECT_EQ(taken, steps) << "seed " << seed;
        const Dims got = result.to_ints();
        ASSERT_EQ(got.size(), wanted.size());
        size_t off = 0;
        for (size_t i = 0; i < got.size(); ++i) {
          ASSERT_LE(std::abs(got[i] - wanted[i]), 1) << "seed " << seed << ", element " << i;
          off += got[i] != wanted[i] ? 1 : 0;
        }
        EXPECT_LE(off, 1 + got.size() / 20) << "seed " << seed;
        results.push_back(result);
      }
      EXPECT_TRUE(is_identical(results[0], results[1])) << "seed " << seed;
    }
  }
};
RUSH_TEST_EACH_KERNEL_SET(IntegerFusion);

TEST_P(IntegerFusion, AConvolutionTakesInItsBiasAndItsClamp) {
  check_layer("int8-gemm", [](CodedNetwork& n) {
    return n.relu6(n.convolve(n.input({1, 6, 5, 7}), {19, 6, 3, 3}));
  });
  check_layer("int8-depthwise", [](CodedNetwork& n) {
    return n.convolve(n.input({2, 37, 4, 9}), {37, 1, 3, 3}, 37);
  });
}

TEST_P(IntegerFusion, AMatrixProductTakesTransposedWeightsAndAVectorThatIsAdded) {
  check_layer("int8-gemm", [](CodedNetwork& n) {
    const ValueId weights = n.network().add<ops::Transpose>({n.weights({21, 10}, 0)}, Dims{1, 0});
    const ValueId product = n.network().add<ops::MatMul>({n.input({2, 3, 10}), weights});
    return n.binary(ops::Binary::Kind::kAdd, n.network().constant(n.random().tensor({21})),
                    product);
  });
}

TEST_P(IntegerFusion, AProductWithFloatResultsTakesInAResidualAndAnyFunction) {
  for (const int64_t groups : {1, 80}) {
    Network network;
    CodedNetwork n(network, 1);
    const ValueId other =
        n.activate(network.input(n.random().tensor({1, 80, 3, 9})), {kernels::Function::kTanh});
    const ValueId product =
        n.relu6(n.convolve(n.input({1, 80, 3, 9}), {80, 80 / groups, 3, 3}, groups));
    const ValueId sum = n.binary(ops::Binary::Kind::kAdd, product, other);
    const auto session = network.check({n.activate(sum, {kernels::Function::kGelu})},
                                       {.threads = 2, .instruction_set = kernel_set().name});
    EXPECT_THAT(kernels_of(*session), testing::Not(testing::HasSubstr("arithmetic")));
  }
}

TEST_P(IntegerFusion, TwoTensorsAreMultipliedThroughTheirViews) {
  check_layer("int8-batched-gemm", [](CodedNetwork& n) {
    const ValueId keys = n.network().add<ops::Transpose>({n.input({3, 9, 6})}, Dims{0, 2, 1});
    return n.network().add<ops::MatMul>({n.input({3, 5, 6}), keys});
  });
}

TEST_P(IntegerFusion, ScalesAlongTheSummedAxisStayInFloat) {
  Network network;
  CodedNetwork n(network, 1);
  const ValueId x = n.input({3, 10});
  const auto session = network.check({network.add<ops::MatMul>({x, n.weights({10, 10}, 0)})});
  EXPECT_THAT(kernels_of(*session), testing::Not(testing::HasSubstr("int8-gemm")));
}

TEST_P(IntegerFusion, SumsThatCouldLeaveAnInt32StayInFloat) {
  constexpr int64_t kDepth = 40'000;
  Network network;
  const auto extreme = [](const Dims& shape) {
    return integers(DType::kUint8, Dims(kDepth, 255), shape);
  };
  const ValueId a = dequantized(network, network.input(extreme({1, kDepth})), {});
  const ValueId b = dequantized(network, network.constant(extreme({kDepth, 1})), {});
  const auto session = network.load({network.add<ops::MatMul>({a, b})});
  session->run();
  EXPECT_NEAR(*output_of(*session).data<float>() / (255. * 255 * kDepth), 1, 1e-3);
}

TEST_P(IntegerFusion, ArithmeticBroadcastsEitherOperand) {
  using Kind = ops::Binary::Kind;
  for (const Kind kind : {Kind::kAdd, Kind::kSubtract, Kind::kMultiply}) {
    check_layer("int8-arithmetic", [&](CodedNetwork& n) {
      ValueId a = n.input({2, 3, 83});
      ValueId b = n.input(n.random().among<Dims>({{2, 3, 83}, {83}, {3, 1}, {1}}));
      if (n.random().one_in(2)) std::swap(a, b);
      const ValueId result = n.binary(kind, a, b);
      return n.random().one_in(2) ? n.relu6(result) : result;
    });
  }
}

TEST_P(IntegerFusion, AnyFunctionOfOneTensorIsOneTable) {
  check_layer("int8-look-up", [](CodedNetwork& n) {
    return n.activate(n.input({3, 131}), {kernels::Function::kLeakyRelu, 0.1F});
  });
  check_layer("int8-look-up", [](CodedNetwork& n) {
    const ValueId x = n.input({2, 200});
    const ValueId gate = n.rounded(n.activate(x, {kernels::Function::kSigmoid}));
    return n.binary(ops::Binary::Kind::kMultiply, x, gate);
  });
}

TEST_P(IntegerFusion, PoolsAndMeansReadTheCodes) {
  using Kind = ops::Pool::Kind;
  const ops::Window window{.strides = {2, 2}, .pads = {1, 1, 1, 1}, .ceil_mode = true};
  for (const Kind kind : {Kind::kMax, Kind::kAverage, Kind::kAverageWithPadding}) {
    check_layer(
        kind == Kind::kMax ? "max-pool int8-look-up" : "int8-average",
        [&](CodedNetwork& n) {
          return n.network().add<ops::Pool>({n.input({1, 75, 6, 5})}, kind, Dims{3, 3}, window);
        },
        3);
  }
  check_layer(
      "int8-average",
      [](CodedNetwork& n) {
        const Dims axes = n.random().among<Dims>({{2, 3}, {1}, {-1}, {0, 2}, {1, 2, 3}});
        return n.mean(n.input({2, 35, 3, 5}), axes, n.random().one_in(2));
      },
      16);
}

TEST_P(IntegerFusion, AMeanOfEverythingIsLeftToFloats) {
  Network network;
  CodedNetwork n(network, 1);
  network.check({n.output(n.relu6(n.mean(n.input({4, 5}), {0, 1}, false)))});
}

TEST_P(IntegerFusion, PartsOfAConcatenationAreRequantisedOnTheirOwn) {
  check_layer("int8-look-up int8-look-up", [](CodedNetwork& n) {
    const ValueId a = n.input({2, 5, 7});
    const ValueId padded = n.network().add<ops::Pad>(
        {n.input({2, 3, 5}), n.network().list({0, 0, 1, 0, 0, 1})}, kernels::Border::kReflect);
    return n.relu6(n.network().add<ops::Concat>({a, padded}, 1));
  });
}

TEST_P(IntegerFusion, QuantisingRoundsToEvenAndSaturates) {
  constexpr float kHuge = std::numeric_limits<float>::infinity();
  const Tensor reals = floats({0.5F, 1.5F, 2.5F, -0.5F, -1.5F, 1e4F, -1e4F, 3e9F, -3e9F, kHuge,
                               -kHuge, std::numeric_limits<float>::quiet_NaN()});
  const Tensor codes = run([&](Network& network) {
    return quantized(network, network.input(reals), {DType::kInt8, 1, 3});
  });
  EXPECT_EQ(codes.to_ints(), (Dims{3, 5, 5, 3, 1, 127, -128, 127, -128, 127, -128, -128}));
}

// An inverted residual block and a classifier. Builds for other processors must reach this number.
TEST_P(IntegerFusion, AWholeNetworkHasTheSameBitsOnEveryProcessor) {
  Network network;
  CodedNetwork n(network, 7);
  const ValueId x = n.rounded(network.input(n.random().tensor({2, 24, 9, 11})));
  ValueId y = n.rounded(n.relu6(n.convolve(x, {72, 24, 1, 1})));
  y = n.rounded(n.convolve(y, {72, 1, 3, 3}, 72));
  y = n.rounded(n.activate(y, {kernels::Function::kSilu}));
  y = n.rounded(n.convolve(y, {24, 72, 1, 1}));
  y = n.rounded(n.mean(n.rounded(n.binary(ops::Binary::Kind::kAdd, x, y)), {3}, false));
  const ValueId scores = network.add<ops::MatMul>({y, n.weights({9, 10}, 1)});
  const auto [steps, result] = run_fused(network, scores, kernel_set().name);
  EXPECT_EQ(steps,
            "quantize int8-gemm int8-depthwise int8-look-up int8-gemm int8-arithmetic int8-average "
            "int8-gemm");
  EXPECT_TRUE(is_close(result, network.eager(scores), 0.02));
  uint32_t digest = 0;
  for (const uint8_t byte : std::span(result.data<uint8_t>(), result.bytes()))
    digest = digest * 31 + byte;
  EXPECT_EQ(digest, 2005308211U);
}

}  // namespace
}  // namespace rush::test

#include <gmock/gmock.h>

#include "kernels/processor.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/views.h"
#include "support/halves.h"
#include "support/layers.h"

namespace rush::test::halves {
namespace {

using kernels::Function;
using testing::HasSubstr;
using testing::Not;

ValueId cast(Network& net, ValueId value, DType to) { return net.add<ops::Cast>({value}, to); }
ValueId wide(Network& net, ValueId value) { return cast(net, value, DType::kFloat32); }
ValueId narrow(Network& net, ValueId value) { return cast(net, value, DType::kFloat16); }

ValueId product(Network& net, ValueId x, const Tensor& weights) {
  return net.add<ops::MatMul>({x, net.constant(weights)});
}

ValueId relu6(Network& net, ValueId x) {
  return net.add<ops::Activate>({x}, kernels::Activation{Function::kClamp, 0, 6});
}

ValueId padded_conv(Network& net, ValueId x, ValueId weights) {
  const Dims shape = net.eager(weights).shape;
  return net.add<ops::Conv>({x, weights}, ops::Window{.pads = Dims(4, shape[2] / 2)},
                            net.eager(x).shape[1] / shape[1]);
}

Tensor result_of(Session& session) {
  session.run();
  return output_of(session);
}

class Float16WeightsNetwork : public KernelTest {};
RUSH_TEST_EACH_KERNEL_SET(Float16WeightsNetwork);

TEST_P(Float16WeightsNetwork, FoldedScalesAreNotRoundedIntoTheWeights) {
  const auto build = [](bool stored_as_halves) {
    return [=](Network& net) {
      Random random(1);
      ValueId x = image(net, random, {1, 24, 9, 9});
      // Winograd, depthwise, pointwise and thin.
      for (const Dims& shape : {Dims{32, 24, 3, 3}, {32, 1, 3, 3}, {20, 32, 1, 1}, {3, 20, 3, 3}}) {
        const Tensor halves = narrowed(random.tensor(shape));
        x = padded_conv(
            net, x,
            stored_as_halves ? wide(net, net.constant(halves)) : net.constant(widened(halves)));
        // Beyond float16's range, every other time.
        const Tensor scales =
            times(shape[1] % 8 == 0 ? 1e6F : 1e-7F, random.tensor({shape[0], 1, 1}));
        x = binary(net, x, net.constant(scales), BinaryKind::kMultiply);
      }
      return x;
    };
  };
  EXPECT_TRUE(is_identical(run(build(true)), run(build(false))));
}

TEST(HalfWeights, ATableThatIsTiedToAProductIsHeldOnce) {
  for (const bool half_precision : {false, true}) {
    Network net;
    Random random(1);
    const Tensor halves = narrowed(random.tensor({203, 40}));
    const ValueId table = wide(net, net.constant(halves));
    const ValueId rows =
        net.add<ops::Gather>({table, net.input(Tensor::of(Dims{0, 17, -1, 202}, {2, 2}))}, 0);
    const ValueId scores =
        net.add<ops::MatMul>({rows, net.add<ops::Transpose>({table}, Dims{1, 0})});
    const auto session = net.load({rows, scores}, {.threads = 1, .half_precision = half_precision});
    EXPECT_TRUE(is_identical(result_of(*session), net.eager(rows)));
    EXPECT_TRUE(is_close(output_of(*session, 1), net.eager(scores), half_precision ? 3e-3 : 0));
    EXPECT_LT(session->model().weight_bytes(), halves.bytes() * 115 / 100);

    session->bind_input("x0", make_value(Tensor::list(Dims{203})));
    EXPECT_THROW(session->run(), Error);
  }
}

TEST(HalfWeights, ATableStaysSmall) {
  Network net;
  const Tensor halves = narrowed(Random(1).tensor({50, 9}));
  const ValueId columns = net.add<ops::Gather>(
      {wide(net, net.constant(halves)), net.input(Tensor::list(Dims{8, 2}))}, 1);
  EXPECT_EQ(net.check({columns})->model().weight_bytes(), halves.bytes());
}

TEST(HalfWeights, ServeConstantsAndBatchesToo) {
  Network net;
  Random random(1);
  const auto weights = [&](const Dims& shape) {
    return wide(net, net.constant(narrowed(random.tensor(shape))));
  };
  net.check({net.add<ops::MatMul>({weights({3, 8}), weights({8, 20})}),
             net.add<ops::MatMul>({net.input(random.tensor({2, 5, 8})), weights({2, 8, 20})})});
}

TEST(Float16Rounding, IsFusedAndChangesNoResult) {
  Network net;
  Random random(1);
  const auto layer = [&](ValueId x, const Dims& shape) {
    const ValueId weights = wide(net, net.constant(narrowed(random.tensor(shape))));
    return narrow(net, padded_conv(net, wide(net, x), weights));
  };
  const ValueId x = net.input(narrowed(random.tensor({1, 8, 4, 4}, channels_last_order(4), 0)));
  const ValueId a = narrow(net, relu(net, wide(net, layer(x, {16, 8, 1, 1}))));
  const ValueId joined = net.add<ops::Concat>({a, layer(x, {8, 8, 1, 1})}, 1);
  const ValueId pooled = narrow(net, net.add<ops::Pool>({wide(net, joined)}, ops::Pool::Kind::kMax,
                                                        Dims{4, 4}, ops::Window{}));
  const ValueId y = layer(pooled, {8, 24, 1, 1});
  const auto session = net.load({y});
  EXPECT_TRUE(is_identical(widened(result_of(*session)), widened(net.eager(y))));
  EXPECT_EQ(kernels_of(*session), "cast gemm gemm max-pool gemm cast");
}

// On any processor: one without half arithmetic must give float32's results.
class HalfPrecision : public testing::Test {
 protected:
  static bool available() { return kernels::detect_processor_features().half_arithmetic; }

  // Returns the kernels' names. The tolerance is relative to the largest result.
  static std::string check(const std::function<ValueId(Network&, Random&)>& build,
                           double tolerance) {
    std::vector<Tensor> results;
    std::string names;
    for (const int threads : {1, 3}) {
      Network net;
      Random random(1);
      const ValueId y = build(net, random);
      const auto session = net.load({y}, {.threads = threads, .half_precision = true});
      EXPECT_EQ(session->model().cpu().half_precision, available());
      results.push_back(result_of(*session));
      EXPECT_TRUE(is_close(results.back(), net.eager(y), available() ? tolerance : 1e-5));
      names = kernels_of(*session);
    }
    EXPECT_TRUE(is_identical(results[0], results[1]));
    EXPECT_EQ(names.find("fp16") != std::string::npos, available()) << names;
    return names;
  }
};

TEST_F(HalfPrecision, IsNotTheDefaultNorPlain) {
  for (const ModelOptions& options :
       {ModelOptions{.threads = 1}, {.threads = 1, .plain = true, .half_precision = true}}) {
    Network net;
    Random random(1);
    const ValueId y = product(net, net.input(random.tensor({9, 64})), random.tensor({64, 64}));
    EXPECT_THAT(kernels_of(*net.check({y}, options)), Not(HasSubstr("fp16")));
  }
}

ValueId inverted_residual(Network& net, Random& random, ValueId x) {
  const ValueId expanded = relu6(net, conv(net, random, x, {.outputs = 72}));
  const ValueId mixed =
      relu6(net, conv(net, random, expanded, {.outputs = 72, .side = 3, .groups = 72}));
  return binary(net, x, conv(net, random, mixed, {.outputs = 24}));
}

TEST_F(HalfPrecision, ClampedResultsPassBetweenLayersAsHalves) {
  const std::string names = check(
      [](Network& net, Random& random) {
        return inverted_residual(net, random, image(net, random, {2, 24, 9, 10}));
      },
      3e-3);
  if (available()) {
    EXPECT_THAT(names, testing::StartsWith("narrow gemm-fp16 depthwise-fp16 gemm-fp16"));
  }
}

TEST_F(HalfPrecision, AClampedResultThatOthersReadStaysFloat) {
  check(
      [](Network& net, Random& random) {
        const ValueId x =
            relu6(net, conv(net, random, image(net, random, {1, 64, 5, 5}), {.outputs = 64}));
        return binary(net, x, conv(net, random, x, {.outputs = 64}));
      },
      3e-3);
}

TEST_F(HalfPrecision, InputsOutOfRangeAreMultipliedInFloat32) {
  for (const float size : {1e-20F, 1e-6F, 600.F, 1e5F, 1e30F}) {
    SCOPED_TRACE(size);
    check(
        [size](Network& net, Random& random) {
          const ValueId x = net.input(times(size, random.tensor({7, 64})));
          const ValueId y = relu6(net, product(net, x, times(1 / size, random.tensor({64, 48}))));
          return product(net, y, random.tensor({48, 32}));
        },
        4e-3);
  }
}

TEST_F(HalfPrecision, ARowThatIsHugeOrNaNDoesNotSpoilTheOthers) {
  for (const float outlier : {1e20F, INFINITY, NAN}) {
    check(
        [outlier](Network& net, Random& random) {
          const Tensor x = random.tensor({5, 64});
          at(x, Dims{4, 9}) = outlier;
          const ValueId y = product(net, net.input(x), random.tensor({64, 48}));
          return net.add<ops::Slice>({y, net.list({0}), net.list({4})});
        },
        1e-3);
  }
}

TEST_F(HalfPrecision, ScalesAndBiasesOutOfRangeAreAppliedInFloat32) {
  check(
      [](Network& net, Random& random) {
        const Tensor x = tabulate({6, 32}, [](const Dims& i) { return i[1] == i[0] ? 1 : 0; });
        // Half of the sums cancel the bias, and the rest lie far above it.
        const Tensor weights = tabulate(
            {32, 32}, [](const Dims& i) { return (i[0] + i[1]) % 2 == 0 ? 0x1p20 : 0x1p21; });
        const ValueId y = binary(net, product(net, net.input(x), weights),
                                 net.constant(Tensor::scalar(3 - 0x1p20F)));
        return product(net, relu6(net, y), random.tensor({32, 32}));
      },
      3e-3);
}

TEST_F(HalfPrecision, SumsNormsAndSoftmaxMayExceedTheRange) {
  const auto positive = [](Random& random, const Dims& shape, double size) {
    const Tensor numbers = random.tensor(shape);
    return tabulate(shape, [&](const Dims& i) { return size * std::abs(at(numbers, i)); });
  };
  check(
      [&](Network& net, Random& random) {
        return product(net, net.input(positive(random, {3, 4096}, 500)),
                       positive(random, {4096, 32}, 9));
      },
      1e-3);
  check(
      [&](Network& net, Random& random) {
        const ValueId large = product(net, net.input(times(400, random.tensor({5, 96}))),
                                      times(300, random.tensor({96, 64})));
        const ValueId normal =
            net.add<ops::LayerNorm>({large, net.constant(random.tensor({64}))}, -1, 1e-5F);
        return product(net, normal, random.tensor({64, 32}));
      },
      5e-3);
  check(
      [&](Network& net, Random& random) {
        // Each row has one score far above the rest, and all are above 65504.
        const Tensor x = tabulate({4, 64}, [](const Dims& i) { return i[0] == i[1] ? 400 : 100; });
        const Tensor weights =
            tabulate({64, 64}, [](const Dims& i) { return i[0] == i[1] ? 90 : 20; });
        const ValueId shares = net.add<ops::Softmax>({product(net, net.input(x), weights)}, -1,
                                                     ops::Softmax::Extent::kOneAxis, false);
        return product(net, shares, random.tensor({64, 32}));
      },
      1e-3);
}

}  // namespace
}  // namespace rush::test::halves

// Each rewrite must give the eager values, and must happen exactly where it may.

#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/normalize.h"
#include "support/layers.h"

namespace rush::test {
namespace {

using kernels::Border;
using kernels::Function;

class Passes : public testing::Test {
 protected:
  // The kernels that it takes, but for the final copies to row-major outputs.
  std::string kernels_for(const std::vector<ValueId>& outputs) {
    std::string names = kernels_of(*net_.check(outputs));
    for (size_t at = names.find(" transpose"); at != std::string::npos;
         at = names.find(" transpose")) {
      names.erase(at, std::string_view(" transpose").size());
    }
    return names;
  }

  ValueId batch_norm(ValueId input) {
    const auto parameter = [&](float offset) {
      return net_.constant(tabulate({8}, [&](const Dims&) {
        return offset + static_cast<float>(random_.between(1, 9)) / 9;
      }));
    };
    return net_.add<ops::ChannelNorm>(
        {input, parameter(-2), parameter(0), parameter(3), parameter(1)}, 1e-5F);
  }
  ValueId pointwise(ValueId input) { return conv(net_, random_, input, {8}); }
  ValueId numbers(const Dims& shape) { return net_.constant(random_.tensor(shape)); }
  ValueId pad(Border border, const Dims& pads, float fill = 0) {
    return net_.add<ops::Pad>({x_, net_.list(pads), net_.constant(Tensor::scalar(fill))}, border);
  }

  Network net_;
  Random random_{1};
  ValueId x_ = image(net_, random_, {1, 8, 8, 8});
};

TEST_F(Passes, ABatchNormFoldsIntoAConvolutionWithoutBias) {
  EXPECT_EQ(kernels_for({batch_norm(conv(net_, random_, x_, {.outputs = 8, .bias = false}))}),
            "gemm");
}

TEST_F(Passes, ABatchNormFoldsIntoAGroupedTransposedConvolution) {
  const ValueId y = net_.add<ops::Conv>({x_, numbers({8, 4, 2, 2})},
                                        ops::Window{.strides = {2, 2}, .transposed = true}, 2);
  EXPECT_EQ(kernels_for({batch_norm(y)}), "thin");
}

TEST_F(Passes, AnEmbeddingThatIsTiedToAProductIsHeldOnce) {
  const Tensor table = random_.tensor({48, 20});
  const Tensor head{{table.dtype, {20, 48}}, {1, 20}, table.memory};
  const ValueId ids = net_.input(Tensor::list(Dims{47, 0, -3}));
  const ValueId rows = net_.add<ops::Gather>({net_.constant(table), ids}, 0);
  const auto session = net_.check({rows, net_.add<ops::MatMul>({rows, net_.constant(head)})});
  EXPECT_EQ(session->model().weight_bytes(), table.bytes());
}

// Its middle is larger than any cache that counts.
class InvertedResidual : public Passes {
 protected:
  static constexpr int64_t kWide = 128;

  ValueId widened(ValueId x) { return relu(net_, conv(net_, random_, x, {kWide})); }
  ValueId filtered(ValueId x) { return relu(net_, conv(net_, random_, x, {kWide, 3, kWide})); }

  ValueId large_ = image(net_, random_, {1, 8, 64, 64});
};

TEST_F(InvertedResidual, IsOneChain) {
  const ValueId x = pointwise(large_);
  EXPECT_EQ(kernels_for({relu(net_, binary(net_, x, pointwise(filtered(widened(x)))))}),
            "gemm chain");
}

TEST_F(InvertedResidual, StaysApartWhereItFitsTheCache) {
  EXPECT_EQ(kernels_for({pointwise(filtered(widened(x_)))}), "gemm depthwise gemm");
}

TEST_F(InvertedResidual, StaysApartWhereItsAdditionBroadcasts) {
  const ValueId row = net_.input(random_.tensor({64}));
  EXPECT_EQ(kernels_for({binary(net_, row, pointwise(filtered(widened(large_))))}),
            "gemm depthwise gemm arithmetic");
}

TEST_F(InvertedResidual, IsCutWhereAValueHasAnotherReader) {
  const ValueId wide = widened(large_);
  const ValueId middle = filtered(widened(large_));
  EXPECT_EQ(kernels_for({wide, pointwise(filtered(wide)), middle, pointwise(middle)}),
            "gemm chain chain gemm");
}

TEST_F(Passes, ABatchNormAfterAnActivationStaysApart) {
  EXPECT_EQ(kernels_for({relu(net_, batch_norm(relu(net_, pointwise(x_))))}),
            "gemm norm-factors scale-shift");
}

TEST_F(Passes, ConstantsForEachChannelFoldIntoTheWeights) {
  const ValueId scaled = binary(net_, numbers({8, 1, 1}), pointwise(x_), BinaryKind::kMultiply);
  EXPECT_EQ(kernels_for({binary(net_, scaled, numbers({1, 8, 1, 1}))}), "gemm");
}

TEST_F(Passes, AConstantForEachColumnIsNotTakenForOneForEachChannel) {
  EXPECT_EQ(kernels_for({binary(net_, pointwise(x_), numbers({8}), BinaryKind::kMultiply)}),
            "gemm arithmetic");
}

TEST_F(Passes, AResidualBlockIsOneStep) {
  const ValueId sum = binary(net_, x_, relu(net_, pointwise(x_)));
  EXPECT_EQ(kernels_for({activate(net_, relu(net_, sum), Function::kTanh)}), "gemm");
}

TEST_F(Passes, AnAdditionThatBroadcastsTheConvolutionIsTakenApartAgain) {
  const ValueId small = pointwise(image(net_, random_, {1, 8, 1, 1}));
  EXPECT_EQ(kernels_for({relu(net_, binary(net_, small, x_))}), "gemm arithmetic activate");
}

TEST_F(Passes, AValueWithASecondReaderIsNotClamped) {
  const ValueId square = net_.input(random_.tensor({8, 8}));
  const ValueId product = net_.add<ops::MatMul>({square, square});
  EXPECT_EQ(kernels_for({binary(net_, product, relu(net_, product))}),
            "pack gemm activate arithmetic");
}

TEST_F(Passes, AValueThatIsAnOutputIsNotClamped) {
  const ValueId y = pointwise(x_);
  EXPECT_EQ(kernels_for({y, relu(net_, y)}), "gemm activate");
}

TEST_F(Passes, BoundsAndGatesBecomeActivations) {
  const auto bound = [&](ValueId value, float limit, BinaryKind kind) {
    return binary(net_, value, net_.constant(Tensor::scalar(limit)), kind);
  };
  const ValueId y = bound(bound(pointwise(x_), -0.5F, BinaryKind::kMax), 0.5F, BinaryKind::kMin);
  EXPECT_EQ(
      kernels_for({binary(net_, y, activate(net_, y, Function::kSigmoid), BinaryKind::kMultiply)}),
      "gemm");
}

TEST_F(Passes, BoundsThatCrossGiveTheUpperOne) {
  const ValueId raised = binary(net_, x_, net_.constant(Tensor::scalar(2)), BinaryKind::kMax);
  EXPECT_EQ(kernels_for({binary(net_, raised, net_.constant(Tensor::scalar(1)), BinaryKind::kMin)}),
            "activate");
}

TEST_F(Passes, ReflectionPaddingFoldsIntoTheConvolution) {
  const ValueId padded = pad(Border::kReflect, {0, 0, 2, 1, 0, 0, 3, 2});
  EXPECT_EQ(kernels_for({conv(net_, random_, padded, {.outputs = 8, .side = 5, .padded = false})}),
            "direct");
}

TEST_F(Passes, PaddingThatAConvolutionCannotExpressStaysApart) {
  const Dims ring{0, 0, 1, 1, 0, 0, 1, 1};
  const auto session =
      net_.check({conv(net_, random_, pad(Border::kZero, ring, 3), {8}),
                  conv(net_, random_, pad(Border::kReflect, ring), {8, 5}),
                  conv(net_, random_, pad(Border::kZero, {0, 1, 0, 0, 0, 0, 0, 0}), {8}),
                  conv(net_, random_, pad(Border::kZero, {0, 0, -1, 0, 0, 0, 0, 0}), {8})});
  EXPECT_EQ(static_cast<const Model&>(session->model()).graph().body.nodes.size(), 8);
}

TEST_F(Passes, WeightsThatTwoLayersShareServeBoth) {
  const ValueId weights = numbers({8, 8, 1, 1});
  const auto layer = [&](ValueId input) {
    return net_.add<ops::Conv>({input, weights}, ops::Window{}, 1);
  };
  EXPECT_EQ(kernels_for({layer(batch_norm(layer(x_)))}), "gemm gemm");
}

TEST_F(Passes, APlainModelKeepsEveryNode) {
  const ValueId y = relu(net_, batch_norm(conv(net_, random_, x_, {8, 3})));
  EXPECT_EQ(kernels_of(*net_.check({y}, {.threads = 1, .plain = true})),
            "direct norm-factors scale-shift activate transpose");
}

}  // namespace
}  // namespace rush::test

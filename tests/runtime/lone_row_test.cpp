// Rows that nothing reads are not computed, and the others are as before.

#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/views.h"
#include "support/layers.h"

namespace rush::test {
namespace {

class LoneRow : public testing::Test {
 protected:
  static constexpr int64_t kBatch = 2;
  static constexpr int64_t kTokens = 7;
  static constexpr int64_t kWidth = 24;

  ValueId numbers(const Dims& shape) { return net_.constant(random_.tensor(shape)); }
  ValueId layer(ValueId x) {
    const ValueId normed = net_.add<ops::LayerNorm>({x, numbers({kTokens, kWidth})}, -1, 1e-5F);
    const ValueId product = net_.add<ops::MatMul>({normed, numbers({kWidth, kWidth})});
    return binary(net_, binary(net_, product, x), numbers({1, kWidth}), BinaryKind::kMultiply);
  }
  ValueId token(ValueId x, int64_t index) {
    return net_.add<ops::Gather>({x, net_.constant(Tensor::of(Dims{index}, {}))}, 1);
  }
  ValueId slice(ValueId x, int64_t first, int64_t end, int64_t axis) {
    return net_.add<ops::Slice>({x, net_.list({first}), net_.list({end}), net_.list({axis})});
  }

  // How many of each sequence's tokens the one product is computed for.
  int64_t tokens_multiplied(const std::vector<ValueId>& outputs) {
    return static_cast<int64_t>(flops_of(*net_.check(outputs), "gemm")) /
           (2 * kBatch * kWidth * kWidth);
  }

  Network net_;
  Random random_{1};
  ValueId y_ = layer(net_.input(random_.tensor({kBatch, kTokens, kWidth})));
};

TEST_F(LoneRow, AClassifiersTokenIsComputedAlone) {
  EXPECT_EQ(tokens_multiplied({token(y_, 0)}), 1);
}

TEST_F(LoneRow, SoIsTheLastOneHoweverItIsTaken) {
  EXPECT_EQ(tokens_multiplied({token(y_, -1), slice(y_, kTokens - 1, 99, 1)}), 1);
}

TEST_F(LoneRow, TwoRowsNeedThemAll) {
  EXPECT_EQ(tokens_multiplied({token(y_, 0), token(y_, 1)}), kTokens);
}

TEST_F(LoneRow, SoDoesAnOutput) { EXPECT_EQ(tokens_multiplied({token(y_, 2), y_}), kTokens); }

TEST_F(LoneRow, AndASliceAlongAnotherAxis) {
  EXPECT_EQ(tokens_multiplied({slice(y_, 1, 2, 2)}), kTokens);
}

TEST_F(LoneRow, AndANormAcrossTheRows) {
  const ValueId mixed = net_.add<ops::LayerNorm>({y_, numbers({kWidth})}, 1, 1e-5F);
  EXPECT_EQ(tokens_multiplied({token(mixed, 3)}), kTokens);
}

}  // namespace
}  // namespace rush::test

#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/quantize.h"
#include "ops/views.h"
#include "support/layers.h"

namespace rush::test {
namespace {

// The bits above a narrow code's own are random too, since they are to be ignored.
Tensor random_codes(Random& random, DType dtype, const Dims& shape) {
  Tensor codes = Tensor::empty(dtype, shape);
  for (size_t i = 0; i < codes.bytes(); ++i) {
    codes.data<uint8_t>()[i] = static_cast<uint8_t>(random.between(0, 255));
  }
  return codes;
}

// With blocks along `axis`, or else a scale for each place on it.
ValueId dequantized(Network& net, Random& random, const Tensor& codes,
                    const ops::Granularity& granularity, bool zero_points = true) {
  Dims shape{codes.shape[granularity.axis]};
  if (granularity.whole) shape = {};
  if (granularity.block > 0) {
    shape = codes.shape;
    shape[granularity.axis] = ceil_div(shape[granularity.axis], granularity.block);
  }
  return net.add<ops::Dequantize>(
      {net.constant(codes), net.constant(random.tensor(shape)),
       zero_points ? net.constant(random_codes(random, codes.dtype, shape)) : kAbsent},
      granularity);
}

TEST(QuantizedWeights, StayQuantisedInEveryFormThatAKernelTakes) {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Network net;
    const int64_t depth = random.one_in(8) ? 530 : random.between(1, 70);
    const int64_t channels = random.between(1, 20);
    const bool transposed = random.one_in(2);
    const int64_t depth_axis = transposed ? 1 : 0;
    const Tensor codes = random_codes(
        random,
        random.among({DType::kInt8, DType::kUint8, DType::kInt4, DType::kUint4, DType::kInt2}),
        transposed ? Dims{channels, depth} : Dims{depth, channels});
    const auto granularity = random.among<ops::Granularity>({ops::kWholeTensor,
                                                             {1 - depth_axis},
                                                             {depth_axis, 8},
                                                             {depth_axis, 32},
                                                             {depth_axis, 512}});
    ValueId weights = dequantized(net, random, codes, granularity, random.one_in(2));
    if (transposed) weights = net.add<ops::Transpose>({weights}, Dims{});
    Dims shape = random.shape(random.between(0, 2), 5);
    shape.push_back(depth);
    const ValueId input = net.input(random.tensor_in_any_layout(shape));
    const auto session = net.check({net.add<ops::MatMul>({input, weights})});
    EXPECT_NE(kernels_of(*session).find("block-"), std::string::npos) << kernels_of(*session);
  }
}

TEST(QuantizedWeights, AreWidenedWhereScalesFitNoKernel) {
  for (const ops::Granularity& granularity : {ops::Granularity{0}, {1, 8}, {0, 5}}) {
    Random random(0);
    Network net;
    const ValueId weights =
        dequantized(net, random, random_codes(random, DType::kInt8, {24, 24}), granularity);
    const ValueId product = net.add<ops::MatMul>({net.input(random.tensor({2, 24})), weights});
    EXPECT_EQ(kernels_of(*net.check({product})), "gemm");
  }
}

TEST(QuantizedWeights, TakeBiasResidualAndActivationIntoTheProduct) {
  for (const int64_t rows : {1, 20}) {
    Random random(0);
    Network net;
    const ValueId weights =
        dequantized(net, random, random_codes(random, DType::kUint4, {64, 64}), {0, 32});
    // It dies at the product, which must not overwrite it for being the residual.
    const ValueId input = relu(net, net.input(random.tensor({1, rows, 64})));
    const ValueId layer =
        binary(net, net.constant(random.tensor({64})), net.add<ops::MatMul>({input, weights}));
    const ValueId sum = activate(net, binary(net, layer, input), kernels::Function::kGelu);
    const std::string kernels = kernels_of(*net.check({sum}));
    EXPECT_EQ(kernels.substr(kernels.find(' ') + 1), rows == 1 ? "block-rows" : "block-gemm");
  }
}

TEST(QuantizedWeights, AreKeptOnceForATableAndTheProductThatIsTiedToIt) {
  Random random(0);
  Network net;
  const Tensor codes = random_codes(random, DType::kInt4, {160, 128});
  const ValueId table = dequantized(net, random, codes, {1, 32});
  const ValueId rows = net.add<ops::Gather>({table, net.input(Tensor::list(Dims{159, -1, 3}))}, 0);
  const auto session =
      net.check({rows, net.add<ops::MatMul>({rows, net.add<ops::Transpose>({table}, Dims{})})});
  EXPECT_EQ(kernels_of(*session), "block-gather block-rows");
  // Half a byte for a code, and five bytes for a block's scale and zero point.
  EXPECT_EQ(session->model().weight_bytes(), codes.count() / 2 + codes.count() / 32 * 5);
}

TEST(QuantizedWeights, AreNotSharedBetweenOtherScalesOfTheSameCodes) {
  Random random(0);
  Network net;
  const Tensor codes = random_codes(random, DType::kInt8, {16, 16});
  const ValueId input = net.input(random.tensor({1, 16}));
  const auto product = [&] {
    return net.add<ops::MatMul>({input, dequantized(net, random, codes, {1})});
  };
  EXPECT_EQ(kernels_of(*net.check({product(), product()})), "block-rows block-rows");
}

TEST(QuantizedWeights, MultiplyAConstantAtLoad) {
  Random random(0);
  Network net;
  const ValueId weights = dequantized(net, random, random_codes(random, DType::kInt8, {9, 4}), {1});
  const ValueId product = net.add<ops::MatMul>({net.constant(random.tensor({3, 9})), weights});
  const auto session = net.check({binary(net, product, net.input(random.tensor({3, 4})))});
  EXPECT_EQ(kernels_of(*session).find("block-"), std::string::npos);
}

}  // namespace
}  // namespace rush::test

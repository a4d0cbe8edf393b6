// A convolution that resizes or pools in passing gives what the nodes give apart.

#include <gmock/gmock.h>

#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/upsample.h"
#include "support/layers.h"

namespace rush::test {
namespace {

using kernels::Border;
using testing::HasSubstr;
using testing::Not;

class ConvNeighbours : public KernelTest {
 protected:
  static std::string kernels_for(Network& net, const std::vector<ValueId>& outputs) {
    return kernels_of(*net.check(outputs, {.threads = 2, .instruction_set = kernel_set().name}));
  }

  static ValueId three_by_three(Network& net, Random& random, ValueId input, ops::Window window) {
    const int64_t inputs = net.eager(input).shape[1];
    const Tensor weights = random.tensor({random.among({32, 41}), inputs, 3, 3});
    for (int64_t i = 0; i < weights.count(); ++i) weights.data<float>()[i] /= 16;
    ValueId y = net.add<ops::Conv>({input, net.constant(weights)}, std::move(window), 1);
    if (random.one_in(2)) y = binary(net, y, image(net, random, net.eager(y).shape));
    return random.one_in(2) ? relu(net, y) : activate(net, y, kernels::Function::kSilu);
  }

  static ValueId enlarged(Network& net, Random& random, ValueId input, const Dims& size) {
    const bool is_linear = !random.one_in(3);
    if (random.one_in(2)) {
      using Mode = ops::Upsample::Mode;
      return net.add<ops::Upsample>(
          {input, net.list(size)},
          ops::Upsample::Settings{is_linear ? Mode::kLinear : Mode::kNearest, random.one_in(2)});
    }
    auto resize = std::make_unique<ops::Resize>();
    resize->axes = {2, 3};
    if (is_linear) resize->interpolation.mode = ops::Interpolation::Mode::kLinear;
    return net.add(std::move(resize), {input, kAbsent, net.list(size)});
  }

  static ValueId halved(Network& net, ValueId input, bool ceil_mode = false) {
    return net.add<ops::Pool>({input}, ops::Pool::Kind::kMax, Dims{2, 2},
                              ops::Window{.strides = {2, 2}, .ceil_mode = ceil_mode});
  }
};
RUSH_TEST_EACH_KERNEL_SET(ConvNeighbours);

TEST_P(ConvNeighbours, AnEnlargedPictureIsNeverStored) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Network net;
    const int64_t batch = random.between(1, 2);
    const Dims size{random.between(18, 21), random.between(18, 25)};
    const Dims small{batch, random.among({32, 80}), size[0] / 2, size[1] / random.between(2, 3)};
    ValueId x = enlarged(net, random, image(net, random, small), size);
    if (seed % 3 > 0) {
      const bool leads = seed % 3 == 1;
      const ValueId skip = image(net, random, {batch, leads ? 21 : 48, size[0], size[1]});
      x = net.add<ops::Concat>(leads ? std::vector{x, skip} : std::vector{skip, x}, 1);
    }
    const ops::Window window{.pads = Dims(4, random.between(0, 2)),
                             .border = random.among({Border::kZero, Border::kReflect})};
    EXPECT_THAT(kernels_for(net, {three_by_three(net, random, x, window)}),
                Not(HasSubstr("resample")));
  }
}

TEST_P(ConvNeighbours, AResizeStaysApartWhereATileWouldNeedTooMuchOrTheSeamIsInAPanel) {
  for (const Dims& other : {Dims{1, 32, 40, 40}, Dims{1, 20, 10, 10}}) {
    Random random(1);
    Network net;
    const ValueId x =
        net.add<ops::Concat>({enlarged(net, random, image(net, random, other), {20, 20}),
                              image(net, random, {1, 16, 20, 20})},
                             1);
    EXPECT_THAT(kernels_for(net, {three_by_three(net, random, x, {})}), HasSubstr("resample"));
  }
}

TEST_P(ConvNeighbours, APoolIsTakenWhileTheResultIsInCache) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Network net;
    const Dims shape{random.between(1, 2), 32, random.between(18, 21), random.between(18, 45)};
    const ValueId y = three_by_three(net, random, image(net, random, shape), {.pads = Dims(4, 1)});
    std::vector<ValueId> outputs;
    if (random.one_in(2)) outputs.push_back(binary(net, y, y));
    outputs.push_back(halved(net, y, random.one_in(2)));
    EXPECT_THAT(kernels_for(net, outputs), Not(HasSubstr("max-pool")));
  }
}

TEST_P(ConvNeighbours, APoolStaysApartFromADilatedConvolution) {
  Random random(1);
  Network net;
  const ValueId x = image(net, random, {1, 32, 20, 20});
  EXPECT_THAT(
      kernels_for(net, {halved(net, three_by_three(net, random, x, {.dilations = {2, 2}}))}),
      HasSubstr("max-pool"));
}

}  // namespace
}  // namespace rush::test

#include <algorithm>

#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/sizes.h"
#include "ops/views.h"
#include "support/layers.h"

namespace rush::test {
namespace {

using kernels::Function;

// Graphs of 4-D values that are shared, viewed, joined and overwritten in every way.
class RandomGraph {
 public:
  explicit RandomGraph(uint32_t seed) : random_(seed) {
    const int64_t side = random_.between(1, 9);
    for (int i = 0; i < 2; ++i) {
      values_.push_back(net_.input(
          random_.tensor_in_any_layout({1 + seed % 2, random_.between(1, 9), side, side})));
    }
    for (int64_t left = random_.between(2, 18); left > 0; --left)
      values_.push_back(add_node(recent()));
  }

  void check() {
    std::vector<ValueId> outputs{values_.back()};
    while (random_.one_in(2)) outputs.push_back(any());
    const auto session = net_.check(outputs, {.threads = 2});
    // Again, into the caller's memory in any layout, and over what the first run left in the arena.
    for (size_t i = 0; i < outputs.size(); ++i) {
      session->bind_output(fmt::format("y{}", i),
                           make_value(random_.tensor_in_any_layout(shape(outputs[i]))));
    }
    session->run();
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(is_close(output_of(*session, i), net_.eager(outputs[i]), 1e-4))
          << "bound output " << i;
    }
  }

 private:
  Dims shape(ValueId value) const { return net_.eager(value).shape; }
  ValueId any() { return values_[random_.between(0, std::ssize(values_) - 1)]; }
  ValueId recent() { return random_.one_in(3) ? any() : values_.back(); }

  // A value that agrees with `x` except perhaps along `free_axis`, or by being 1.
  ValueId partner(ValueId x, int free_axis) {
    for (int tries = 0; tries < 12; ++tries) {
      const ValueId other = any();
      bool agrees = true;
      for (int axis = 0; axis < 4; ++axis) {
        const int64_t size = shape(other)[axis];
        agrees =
            agrees && (axis == free_axis || size == shape(x)[axis] || (free_axis < 0 && size == 1));
      }
      if (agrees) return other;
    }
    return x;
  }

  ValueId add_view(ValueId x) {
    const Dims s = shape(x);
    const int64_t axis = random_.between(1, 3);
    switch (random_.between(0, 4)) {
      case 0:
        return net_.add<ops::Transpose>(
            {x}, random_.among({Dims{0, 1, 3, 2}, Dims{0, 2, 3, 1}, Dims{0, 3, 1, 2}}));
      case 1:
        return net_.add<ops::Slice>(
            {x, net_.list({-1}), net_.list({-99}), net_.list({axis}), net_.list({-1})});
      case 2:
        return net_.add<ops::Slice>(
            {x, net_.list({s[axis] / 2}), net_.list({99}), net_.list({axis})});
      case 3:
        return net_.add<ops::Expand>({x, net_.add<ops::ShapeOf>({partner(x, -1)})});
      default:
        return net_.add<ops::Reshape>({x, net_.list({s[0], s[2], s[1], s[3]})}, true);
    }
  }

  ValueId add_node(ValueId x) {
    const int64_t channels = shape(x)[1];
    const int axis = random_.among({1, 1, 1, 2});
    switch (random_.between(0, 11)) {
      case 0:
      case 1:
        return conv(
            net_, random_, x,
            {random_.among<int64_t>({1, 3, channels, channels, 17}), random_.among({1, 3})});
      case 2:
        return conv(net_, random_, x, {channels, 3, channels});
      case 3:
        return random_.one_in(2) ? relu(net_, x) : activate(net_, x, Function::kTanh);
      case 4:
      case 5:
        return binary(net_, x, partner(x, -1));
      case 6:
        return binary(net_, partner(x, -1), x,
                      random_.among({BinaryKind::kSubtract, BinaryKind::kMax}));
      case 7:
      case 8:
        return shape(x)[axis] > 40 ? relu(net_, x)
                                   : net_.add<ops::Concat>({partner(x, axis), x}, axis);
      case 9:
        if (random_.one_in(2)) {
          return net_.add<ops::Pool>({x}, ops::Pool::Kind::kMax, Dims{3, 3},
                                     ops::Window{.pads = {1, 1, 1, 1}});
        }
        return net_.add<ops::Reduce>({x}, ops::Reduce::Kind::kMean,
                                     ops::Reduce::Default::kAfterChannels, true);
      default:
        return add_view(x);
    }
  }

  Random random_;
  Network net_;
  std::vector<ValueId> values_;
};

TEST(Planner, RandomGraphsGiveTheirEagerValues) {
  for (uint32_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph(seed).check();
  }
}

class Planning : public testing::Test {
 protected:
  ValueId layer(ValueId input, int64_t outputs = 8) {
    return conv(net_, random_, input, {outputs});
  }

  Network net_;
  Random random_{1};
  ValueId x_ = image(net_, random_, {1, 8, 16, 16});
};

TEST_F(Planning, ProducersWriteStraightIntoNestedConcatenations) {
  const ValueId first = layer(x_);
  const ValueId inner = net_.add<ops::Concat>({first, layer(first)}, 1);
  const ValueId outer = net_.add<ops::Concat>({layer(inner), inner}, 1);
  EXPECT_EQ(kernels_of(*net_.check({layer(outer, 1)})), "gemm gemm gemm thin");
}

TEST_F(Planning, ViewsAndShapeArithmeticCostNothing) {
  const ValueId turned = net_.add<ops::Transpose>({layer(x_)}, Dims{0, 1, 3, 2});
  const ValueId same = net_.add<ops::Reshape>({turned, net_.add<ops::ShapeOf>({layer(x_)})}, true);
  EXPECT_EQ(kernels_of(*net_.check({layer(same, 1)})), "gemm thin");
}

TEST_F(Planning, ARowMajorInputIsRearrangedOnceForAllItsReaders) {
  const ValueId planes = net_.input(random_.tensor({1, 8, 16, 16}));
  EXPECT_EQ(kernels_of(*net_.check({layer(planes, 1), layer(planes, 1)})), "transpose thin thin");
}

TEST_F(Planning, AChainNeedsTwoBuffersAndElementwiseStepsNeedNone) {
  ValueId y = x_;
  for (int i = 0; i < 5; ++i) y = layer(y);
  for (int i = 0; i < 5; ++i) y = binary(net_, y, y, BinaryKind::kMax);
  const auto session = net_.check({layer(y, 1)});
  EXPECT_EQ(session->trace().plans()[0]->arena_bytes, 2 * net_.eager(x_).bytes());
  EXPECT_EQ(
      std::ranges::count(session->trace().plans()[0]->buffers, Buffer::Kind::kArena, &Buffer::kind),
      5);
}

TEST_F(Planning, TheCallersInputIsNeverOverwritten) {
  const Tensor before = net_.eager(x_).clone();
  net_.check({layer(binary(net_, relu(net_, x_), layer(x_)), 1)});
  EXPECT_TRUE(is_identical(net_.eager(x_), before));
}

}  // namespace
}  // namespace rush::test

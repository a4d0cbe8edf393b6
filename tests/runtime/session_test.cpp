#include <gmock/gmock.h>

#include <thread>

#include "ops/gather.h"
#include "ops/movement.h"
#include "ops/views.h"
#include "runtime/tensor_pool.h"
#include "support/layers.h"

namespace rush::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Sessions : public testing::Test {
 protected:
  void SetUp() override {
    y_ = conv(net_, random_, net_.input(random_.tensor({1, 16, 24, 24})), {16, 3});
    session_ = net_.load({y_}, {.threads = 2});
  }

  void bind(const Tensor& input) { session_->bind_input("x0", make_value(input)); }
  void expect_failure(const std::string& part) {
    EXPECT_THAT([&] { session_->run(); }, ThrowsMessage<Error>(HasSubstr(part)));
    session_->bind_output("y0", nullptr);
    expect_it_still_works();
  }
  void expect_it_still_works() {
    bind(net_.eager(0));
    session_->run();
    EXPECT_TRUE(is_close(output_of(*session_), net_.eager(y_)));
  }

  Network net_;
  Random random_{1};
  ValueId y_ = kAbsent;
  std::unique_ptr<Session> session_;
};

TEST_F(Sessions, ShapesMayChangeBetweenRunsBeyondTheCachesSize) {
  for (int64_t side = 1; side < 40; ++side) {
    bind(random_.tensor({1 + side % 2, 16, side, 3}));
    session_->run();
    EXPECT_EQ(output_of(*session_).shape, (Dims{1 + side % 2, 16, side, 3}));
  }
  expect_it_still_works();
}

TEST_F(Sessions, AResultThatIsHeldSurvivesLaterRuns) {
  session_->run();
  const ValuePtr held = session_->output(0);
  bind(random_.tensor({1, 16, 24, 24}));
  session_->run();
  EXPECT_TRUE(is_close(*held->as<Tensor>(), net_.eager(y_)));
}

TEST_F(Sessions, AWrongChannelCountNamesTheNodeAndTheInputs) {
  bind(random_.tensor({1, 3, 24, 24}));
  expect_failure(
      "(Op): its input of shape [1,3,24,24] has 3 channels, but its weights take 16.\nThe inputs "
      "were \"x0\"");
}

TEST_F(Sessions, AMissingInputIsNamed) {
  session_->bind_input("x0", nullptr);
  expect_failure("input \"x0\" is missing");
}

TEST_F(Sessions, AnOutputOfTheWrongShapeIsRefused) {
  session_->bind_output("y0", make_value(random_.tensor({1, 16, 24, 23})));
  expect_failure("but these inputs give [1,16,24,24]");
}

TEST_F(Sessions, AnOutputOverAnInputIsRefused) {
  session_->bind_output("y0", make_value(net_.eager(0)));
  expect_failure(R"(output "y0" lies within the addresses of "x0")");
}

TEST_F(Sessions, AnOutputWhoseElementsCoincideIsRefused) {
  Tensor output = random_.tensor({1, 16, 24, 24});
  output.strides[2] = 1;
  EXPECT_THAT([&] { session_->bind_output("y0", make_value(output)); },
              ThrowsMessage<Error>(HasSubstr("share memory")));
}

TEST_F(Sessions, ManyThreadsShareOneModel) {
  const std::shared_ptr<const Runnable> model(&session_->model(), [](const Runnable*) {});
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      Session session(model);
      session.bind_input("x0", make_value(net_.eager(0)));
      for (int run = 0; run < 5; ++run) {
        session.run();
        EXPECT_TRUE(is_close(output_of(session), net_.eager(y_)));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Session, AShapeGivenAsAnInputIsReadInEveryRun) {
  Network net;
  const Tensor sizes = Tensor::list(Dims{2, 3});
  const auto session = net.check(
      {net.add<ops::Reshape>({net.input(Random(1).tensor({6})), net.input(sizes)}, true)});
  std::swap(sizes.data<int64_t>()[0], sizes.data<int64_t>()[1]);
  session->run();
  EXPECT_EQ(output_of(*session).shape, (Dims{3, 2}));
}

TEST(Session, AnIndexFromTheDataIsChecked) {
  Network net;
  const Tensor indices = Tensor::list(Dims{0, -3});
  const auto session =
      net.check({net.add<ops::Gather>({net.input(floats({1, 2, 3})), net.input(indices)}, 0)});
  indices.data<int64_t>()[0] = 3;
  EXPECT_THAT([&] { session->run(); },
              ThrowsMessage<Error>(HasSubstr("index 3 is outside an axis of size 3")));
  indices.data<int64_t>()[0] = 2;
  session->run();
  EXPECT_TRUE(is_identical(output_of(*session), floats({3, 1})));
}

class Caches : public testing::Test {
 protected:
  void SetUp() override {
    const ValueId past = net_.input(floats({1, 2}, {2, 1}));
    session_ = net_.load({net_.add<ops::Concat>({past, net_.input(floats({3, 4}, {2, 1}))}, 1)});
    session_->feed_back("y0", "x0");
  }

  ValuePtr append(float top, float bottom) {
    session_->bind_input("x1", make_value(floats({top, bottom}, {2, 1})));
    session_->run();
    return session_->output(0);
  }

  Network net_;
  std::unique_ptr<Session> session_;
};

TEST_F(Caches, GrowInPlace) {
  const ValuePtr first = append(3, 4);
  const ValuePtr second = append(5, 6);
  EXPECT_EQ(first->as<Tensor>()->data(), second->as<Tensor>()->data());
  EXPECT_TRUE(is_identical(*first->as<Tensor>(), floats({1, 3, 2, 4}, {2, 2})));
  EXPECT_TRUE(is_identical(*second->as<Tensor>(), floats({1, 3, 5, 2, 4, 6}, {2, 3})));
}

TEST_F(Caches, CanGoBackWithoutHarmToALaterStateThatIsHeld) {
  const ValuePtr earlier = append(3, 4);
  const ValuePtr later = append(5, 6);
  session_->bind_input("x0", earlier);
  EXPECT_TRUE(is_identical(*append(7, 8)->as<Tensor>(), floats({1, 3, 7, 2, 4, 8}, {2, 3})));
  EXPECT_TRUE(is_identical(*later->as<Tensor>(), floats({1, 3, 5, 2, 4, 6}, {2, 3})));
}

TEST_F(Caches, AreNotAdvancedByPreparing) {
  append(3, 4);
  session_->prepare();
  EXPECT_EQ(session_->output_type(0).shape, (Dims{2, 3}));
  EXPECT_TRUE(is_identical(*append(5, 6)->as<Tensor>(), floats({1, 3, 5, 2, 4, 6}, {2, 3})));
}

TEST_F(Caches, CannotAlsoBeBound) {
  EXPECT_THAT([&] { session_->bind_output("y0", make_value(floats({0}))); },
              ThrowsMessage<Error>(HasSubstr("both bound and fed back")));
}

TEST(TensorPool, LendsAgainOnlyWhatNobodyElseHolds) {
  const Tensor planned{{DType::kFloat32, {2, 3}}, {1, 2}};
  TensorPool pool;
  ValuePtr first = pool.take(planned);
  const Tensor view = *first->as<Tensor>();
  pool.give_back(std::move(first));
  ValuePtr second = pool.take(planned);
  const std::byte* memory = second->as<Tensor>()->data();
  EXPECT_NE(memory, view.data());
  pool.give_back(std::move(second));
  const ValuePtr transposed = pool.take({planned.type(), {3, 1}});
  EXPECT_NE(transposed->as<Tensor>()->data(), memory);
  EXPECT_EQ(pool.take(planned)->as<Tensor>()->data(), memory);
}

TEST(Stages, PreparingFindsAShapeThatDependsOnDataAndWritesNoBoundOutput) {
  Network net;
  const ValueId x = relu(net, net.input(floats({3, 2}, {2})));
  const ValueId shape = net.add<ops::Cast>({x}, DType::kInt64);
  const auto session = net.load({x, net.add<ops::Expand>({x, shape})});
  const Tensor bound = floats({0, 0}, {2});
  session->bind_output("y0", make_value(bound));
  session->prepare();
  EXPECT_EQ(session->output_type(1).shape, (Dims{3, 2}));
  EXPECT_TRUE(is_identical(bound, floats({0, 0}, {2})));
  session->run();
  EXPECT_TRUE(is_identical(output_of(*session, 1), floats({3, 2, 3, 2, 3, 2}, {3, 2})));
}

}  // namespace
}  // namespace rush::test

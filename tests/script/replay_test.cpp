// What a session replays and what it interprets, seen from a program that counts its own runs.

#include <gmock/gmock.h>

#include <functional>

#include "formats/torch/aten/call.h"
#include "runtime/session.h"
#include "script/model.h"
#include "support/tensors.h"

namespace rush::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using torch::invoke;
using torch::IValue;
using torch::Recorder;

using Forward = std::function<IValue(Recorder&, torch::Object& self, torch::Arguments)>;

class CountingCode final : public script::Code {
 public:
  CountingCode(Forward forward, int& count) : forward_(std::move(forward)), count_(count) {}

  IValue call(Recorder& recorder, const IValue& root, std::string_view /*method*/,
              std::vector<IValue> arguments,
              std::vector<torch::Keyword> /*keywords*/) const override {
    ++count_;
    return forward_(recorder, *root.to_object(), arguments);
  }
  std::vector<IValue> run(Recorder& recorder, const IValue& root,
                          std::vector<torch::Keyword> inputs) const override {
    std::vector<IValue> arguments;
    arguments.reserve(inputs.size());
    for (const torch::Keyword& input : inputs) arguments.push_back(input.value);
    return {call(recorder, root, "forward", arguments, {})};
  }

 private:
  Forward forward_;
  int& count_;
};

ValuePtr floats(std::vector<float> values) {
  return make_value(Tensor::of(values, {std::ssize(values)}));
}

IValue stored(const Tensor& tensor) {
  return torch::view_of_storage(
      torch::Storage::of_weights({{tensor.dtype, {tensor.count()}}, {1}, tensor.memory}),
      torch::Geometry::dense(tensor.shape));
}

class Replays : public testing::Test {
 protected:
  void load(Forward forward, std::vector<torch::Object::Attribute> attributes = {}) {
    script::Module module;
    module.code = std::make_unique<CountingCode>(std::move(forward), interpreted_);
    module.root = std::make_shared<torch::Object>("Module", std::move(attributes));
    module.inputs = {{.name = "past"}, {.name = "x"}};
    module.outputs = {{.name = "output"}};
    model_ = std::make_shared<script::ScriptModel>(std::move(module), ModelOptions{.threads = 1});
    session_ = std::make_unique<Session>(model_);
  }

  std::vector<double> call(std::vector<ValuePtr> arguments) {
    return session_->call("forward", arguments, {})->as<Tensor>()->to_doubles();
  }

  int interpreted_ = 0;
  std::shared_ptr<script::ScriptModel> model_;
  std::unique_ptr<Session> session_;
};

TEST_F(Replays, OnlyANewNumberAmongTheArgumentsIsInterpreted) {
  load([](Recorder& r, auto&, auto a) { return invoke(r, "aten::mul", {a[0], a[1]}); });
  EXPECT_THAT(call({floats({1, 2}), make_value(2.0)}), ElementsAre(2, 4));
  EXPECT_THAT(call({floats({1, 2}), make_value(3.0)}), ElementsAre(3, 6));
  EXPECT_THAT(call({floats({5, 6}), make_value(2.0)}), ElementsAre(10, 12));
  EXPECT_EQ(interpreted_, 2);
}

TEST_F(Replays, OneRecordingServesAllSizesThatTakeItsBranches) {
  load([](Recorder& r, auto&, auto a) {
    const torch::SymInt size = r.sym_size(a[0].to_tensor(), 0);
    return invoke(r, "aten::add", {invoke(r, "aten::sum", {a[0]}), size > 20 ? -size : size * 2});
  });
  for (int size = 1; size <= 40; ++size) {
    EXPECT_THAT(call({floats(std::vector<float>(size, 1))}), ElementsAre(size > 20 ? 0 : 3 * size));
  }
  EXPECT_EQ(interpreted_, 3);
}

TEST_F(Replays, EachBranchOnATensorIsInterpretedOnce) {
  load([](Recorder& r, auto&, auto a) {
    const IValue doubled = invoke(r, "aten::mul", {a[0], 2});
    const IValue positive = invoke(r, "aten::gt", {invoke(r, "aten::sum", {doubled}), 0});
    return invoke(r, "aten::add",
                  {doubled, invoke(r, "aten::Bool", {positive}).to_bool() ? 1 : -1});
  });
  for (int i = 1; i < 5; ++i) {
    EXPECT_THAT(call({floats({static_cast<float>(i)})}), ElementsAre(2 * i + 1));
    EXPECT_THAT(call({floats({static_cast<float>(-i)})}), ElementsAre(-2 * i - 1));
  }
  EXPECT_EQ(interpreted_, 2);
}

TEST_F(Replays, ArgumentsThatAliasGetARecordingOfTheirOwn) {
  load([](Recorder& r, auto&, auto a) {
    invoke(r, "aten::add_", {a[0], 10});
    return a[1];
  });
  const ValuePtr whole = floats({1, 2, 3});
  const auto part = [&](int first) {
    const Tensor& all = *whole->as<Tensor>();
    return make_value(
        Tensor{{all.dtype, {2}}, {1}, {all.memory, all.data() + first * sizeof(float)}});
  };
  EXPECT_THAT(call({part(0), floats({1, 2})}), ElementsAre(1, 2));
  EXPECT_THAT(call({part(0), part(0)}), ElementsAre(11, 12));
  EXPECT_THAT(call({part(0), part(1)}), ElementsAre(12, 3));
  EXPECT_THAT(call({part(1), part(0)}), ElementsAre(1, 12));
  EXPECT_THAT(whole->as<Tensor>()->to_doubles(), ElementsAre(1, 2, 3));
}

class StatefulReplays : public Replays {
 protected:
  void SetUp() override {
    load(
        [](Recorder& r, torch::Object& self, auto a) {
          IValue total = invoke(r, "aten::add_", {*self.find("total"), a[0]});
          self.set("started", true);
          if (a.size() > 1) fail(ErrorKind::kBadInput, "it was told to fail.");
          return total;
        },
        {{"total", stored(Tensor::zeros(DType::kFloat32, {1}))}, {"started", false}});
  }
};

TEST_F(StatefulReplays, StateIsAnInputOnceItHasChanged) {
  for (int i = 1; i < 6; ++i) EXPECT_THAT(call({floats({1})}), ElementsAre(i));
  session_->reset_state();
  EXPECT_THAT(call({floats({7})}), ElementsAre(7));
  EXPECT_EQ(interpreted_, 2);
}

TEST_F(StatefulReplays, NeitherAFailureNorPreparingChangesIt) {
  session_->bind_input("x", floats({100}));
  for (int i = 1; i < 4; ++i) {
    EXPECT_THAT([&] { call({floats({100}), make_value(true)}); },
                ThrowsMessage<Error>(HasSubstr("told to fail")));
    session_->prepare();
    EXPECT_THAT(call({floats({1})}), ElementsAre(i));
  }
}

TEST_F(StatefulReplays, ItBelongsToOneSessionAndNoResultSharesIt) {
  const std::vector<ValuePtr> one{floats({1})};
  *session_->call("forward", one, {})->as<Tensor>()->data<float>() = 50;
  EXPECT_THAT(Session(model_).call("forward", one, {})->as<Tensor>()->to_doubles(), ElementsAre(1));
  EXPECT_THAT(call(one), ElementsAre(2));
}

TEST_F(Replays, RecordingsAndSessionsShareWhatIsDerivedAndPacked) {
  Random random(1);
  load(
      [](Recorder& r, torch::Object& self, auto a) {
        const IValue weight = invoke(r, "aten::tanh", {*self.find("weight")});
        r.fixed_shape(r.value(a[0]));
        return invoke(r, "aten::linear", {invoke(r, "aten::linear", {a[0], weight}), weight});
      },
      {{"weight", stored(random.tensor({128, 128}))}});
  for (int64_t rows = 1; rows < 6; ++rows) {
    session_ = std::make_unique<Session>(model_);
    call({make_value(random.tensor({rows, 128}))});
    // The file's, the derived and the packed.
    EXPECT_EQ(model_->weight_bytes() / (sizeof(float) * 128 * 128), 3);
  }
}

TEST_F(Replays, ACacheThatIsFedBackGrowsInPlace) {
  load([](Recorder& r, auto&, auto a) {
    return invoke(r, "aten::cat", {IValue::list({a[0], a[1]}), 0});
  });
  session_->bind_input("past", floats({0}));
  session_->feed_back("output", "past");
  std::vector<const std::byte*> places;
  for (int i = 1; i < 8; ++i) {
    session_->bind_input("x", floats({static_cast<float>(i)}));
    session_->run();
    places.push_back(session_->output(0)->as<Tensor>()->data());
  }
  EXPECT_THAT(session_->output(0)->as<Tensor>()->to_doubles(), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(places, testing::Each(places[0]));
  EXPECT_EQ(interpreted_, 2);
}

TEST(IValues, NoDepthOfNestingOverflowsTheStack) {
  const auto innermost = std::make_shared<torch::ListObject>();
  IValue chain = innermost;
  for (int i = 0; i < 200'000; ++i) chain = IValue::list({chain});
  chain = {};
  EXPECT_EQ(innermost.use_count(), 1);
}

}  // namespace
}  // namespace rush::test

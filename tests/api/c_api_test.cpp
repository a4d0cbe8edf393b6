#include <gmock/gmock.h>

#include <cstddef>
#include <vector>

#include "base/mapped_file.h"
#include "rushlight/rushlight.hpp"
#include "support/tensors.h"

namespace rush::test::api {
namespace {

using rushlight::Value;
using testing::HasSubstr;

constexpr const char* kDemo = RUSH_SOURCE_DIR "/examples/demo/super_resolution.onnx";

std::vector<std::byte> demo_bytes() {
  const MappedFile file(kDemo);
  return {file.bytes().begin(), file.bytes().end()};
}

Value run_on(const rushlight::Model& model, const Value& input) {
  return rushlight::Session(model).call("forward", Value::tuple({input}));
}

Tensor copy_of(const Value& value) {
  return Tensor::of(value.elements<const float>(), {value.shape().begin(), value.shape().end()});
}

// The status of loading these bytes and, if that works, of running them.
rush_status try_model(std::span<const std::byte> bytes) {
  try {
    run_on(rushlight::Model::load_memory(bytes, {.threads = 1}),
           Value::zeros(RUSH_FLOAT32, {1, 3, 2, 2}));
    return RUSH_OK;
  } catch (const rushlight::Error& error) {
    return error.status();
  }
}

TEST(CApi, ATrainedModelGivesOneAnswerOnEveryPathAndInEveryLayout) {
  const Dims shape{1, 3, 13, 18};
  const Tensor pixels = Random(1).tensor(shape, channels_last_order(4), 1);
  const Tensor planes = pixels.clone();
  const auto reference =
      rushlight::Model::load(kDemo, {.plain = true, .instruction_set = "portable"});
  const Tensor expected = copy_of(run_on(reference, Value::wrap(planes.data<float>(), shape)));
  const auto model = rushlight::Model::load_memory(demo_bytes(), {.threads = 2});
  EXPECT_TRUE(is_close(
      copy_of(run_on(model, Value::wrap(pixels.data<float>(), shape, pixels.strides))), expected));
}

TEST(CApi, ASessionOutlivesItsModelsHandle) {
  rushlight::Session session(rushlight::Model::load(kDemo));
  const Value result =
      session.call("forward", Value::tuple({Value::zeros(RUSH_FLOAT32, {1, 3, 2, 2})}));
  EXPECT_EQ(result.shape()[3], 6);
}

template <class T>
concept LendsElements = requires(T value) { std::forward<T>(value).template elements<float>(); };
static_assert(LendsElements<Value&> && !LendsElements<Value>);

TEST(CApi, NeitherACallNorBindingTheSameTensorAgainDisturbsARunsOutput) {
  rushlight::Session session(rushlight::Model::load(kDemo));
  const Value bound = Value::zeros(RUSH_FLOAT32, {1, 3, 6, 6});
  session.bind_input("image", Value::zeros(RUSH_FLOAT32, {1, 3, 2, 2}));
  session.bind_output("enlarged", bound);
  session.run();
  session.call("forward", Value::tuple({Value::zeros(RUSH_FLOAT32, {1, 3, 1, 1})}));
  session.bind_output("enlarged", bound);
  const Value output = session.output(0);
  EXPECT_EQ(output.tensor().data, bound.tensor().data);
}

TEST(CApi, ANewerCallersOptionIsRefusedOnlyIfItIsSet) {
  struct {
    rush_model_options known;
    int64_t newer;
  } options{{.struct_size = sizeof options}, 1};
  rush_model* model = nullptr;
  EXPECT_EQ(rush_model_load(kDemo, &options.known, &model), RUSH_UNSUPPORTED);
  options.newer = 0;
  EXPECT_EQ(rush_model_load(kDemo, &options.known, &model), RUSH_OK);
  rush_model_release(model);
}

TEST(CApi, NullArgumentsAreErrors) {
  rush_model* model = nullptr;
  EXPECT_EQ(rush_model_load(nullptr, nullptr, &model), RUSH_BAD_INPUT);
  EXPECT_THAT(rush_last_error(), HasSubstr("\"path\" is NULL"));
  EXPECT_EQ(rush_model_load(kDemo, nullptr, nullptr), RUSH_BAD_INPUT);
  EXPECT_EQ(rush_model_load_memory(nullptr, 5, nullptr, &model), RUSH_BAD_INPUT);
  EXPECT_EQ(rush_session_run(nullptr), RUSH_BAD_INPUT);
  EXPECT_EQ(rush_value_get_int(nullptr, nullptr), RUSH_BAD_INPUT);
  EXPECT_EQ(model, nullptr);
}

TEST(CApi, AnOlderCallersShorterStructsAreRespected) {
  const rush_model_options options{
      .struct_size = offsetof(rush_model_options, device), .threads = 3, .device = "unread"};
  rush_model* handle = nullptr;
  ASSERT_EQ(rush_model_load(kDemo, &options, &handle), RUSH_OK);
  const auto model = rushlight::Model::adopt(handle);
  rush_model_info info{.struct_size = offsetof(rush_model_info, input_count), .input_count = 99};
  ASSERT_EQ(rush_model_get_info(handle, &info), RUSH_OK);
  EXPECT_EQ(info.threads, 3);
  EXPECT_EQ(info.input_count, 99);
  info.struct_size = 0;
  EXPECT_EQ(rush_model_get_info(handle, &info), RUSH_BAD_INPUT);
}

TEST(CApi, WrappedMemoryIsReleasedOnceWhenItsLastHolderGoes) {
  float element = 0;
  int releases = 0;
  const auto count = [](void* counter) { ++*static_cast<int*>(counter); };
  rush_tensor tensor{.struct_size = sizeof tensor, .dtype = RUSH_FLOAT32, .data = &element};
  Value list = Value::list({Value::wrap(tensor, count, &releases)});
  EXPECT_EQ(releases, 0);
  list = {};
  EXPECT_EQ(releases, 1);
  tensor.data = reinterpret_cast<char*>(&element) + 1;
  EXPECT_THROW(Value::wrap(tensor, count, &releases), rushlight::Error);
  EXPECT_EQ(releases, 1);
}

TEST(CApi, NestedValuesComeBackAsTheyWentIn) {
  const Value dict =
      Value::dict({{Value::from_string("k"), Value::tuple({Value::from_int(7), Value::none()})}});
  const Value key = dict.key(0);
  EXPECT_EQ(key.as_string(), "k");
  EXPECT_EQ(dict.item(0).item(0).as_int(), 7);
  EXPECT_EQ(dict.item(0).item(1).kind(), RUSH_VALUE_NONE);
  EXPECT_THROW(dict.item(1), rushlight::Error);
  EXPECT_THROW(dict.as_float(), rushlight::Error);
}

TEST(CApi, ATensorOfStringsOwnsItsTextOrBorrowsIt) {
  std::string word = "cat";
  const Value owning = Value::strings({word, {}}, {2, 1});
  const rush_string elements[] = {{word.data(), 3}, {nullptr, 0}};
  const Value borrowing = Value::wrap(&elements[1], {2}, {-1});
  word[0] = 'b';
  const Value copied = borrowing.converted(RUSH_STRING);
  word[0] = 'r';
  EXPECT_THAT(owning.as_strings(), testing::ElementsAre("cat", ""));
  EXPECT_THAT(copied.as_strings(), testing::ElementsAre("", "bat"));
  EXPECT_THROW(Value::strings({word}, {2}), rushlight::Error);
  EXPECT_THROW(owning.converted(RUSH_FLOAT32), rushlight::Error);
}

TEST(CApi, NumbersConvertToANarrowTypeAndBack) {
  const float numbers[] = {1.0625F, -3, 0.5F, 7};
  const Value narrow = Value::wrap(numbers, {2, 2}, {1, 2}).converted(RUSH_FLOAT8_E5M2);
  const Value wide = narrow.converted(RUSH_FLOAT64);
  EXPECT_THAT(std::vector(wide.elements<double>().begin(), wide.elements<double>().end()),
              testing::ElementsAre(1, 0.5, -3, 7));
}

TEST(CApi, AModelCutAnywhereIsCalledCutOff) {
  const std::vector<std::byte> bytes = demo_bytes();
  for (size_t size = 1; size < bytes.size(); size += size < 64 ? 1 : 997) {
    ASSERT_EQ(try_model(std::span(bytes).first(size)), RUSH_DAMAGED) << size;
    ASSERT_THAT(rush_last_error(), HasSubstr("cut off"));
  }
}

TEST(CApi, ADamagedModelGivesAResultOrAnError) {
  const std::vector<std::byte> original = demo_bytes();
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::byte> bytes = original;
    // The nodes are at the start and the ports at the end, with the weights between them.
    const int64_t place = random.between(-300, 2000);
    bytes[place < 0 ? bytes.size() + place : place] =
        static_cast<std::byte>(random.between(0, 255));
    ASSERT_NE(try_model(bytes), RUSH_INTERNAL) << rush_last_error();
  }
}

}  // namespace
}  // namespace rush::test::api

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "rushlight/rushlight.hpp"

namespace rush::test::quantizing {
namespace {

constexpr const char* kModel = RUSH_SOURCE_DIR "/examples/demo/super_resolution.onnx";

class Quantize : public testing::Test {
 protected:
  Quantize() {
    options.threads = 1;
    options.sample_count = 1;
    options.skip_ranking = 1;
    options.read_sample = [](void* /*context*/, size_t /*index*/, rush_value** sample) {
      const int64_t shape[] = {1, 3, 2, 2};
      return rush_value_new_tensor(RUSH_FLOAT32, shape, 4, sample);
    };
  }
  void TearDown() override { std::filesystem::remove(path); }

  rush_status run() { return rush_quantize(kModel, path.c_str(), &options, &report); }

  std::string path = testing::TempDir() + "rushlight_" +
                     testing::UnitTest::GetInstance()->current_test_info()->name() + ".onnx";
  rush_quantize_options options = rushlight::detail::sized<rush_quantize_options>();
  rush_quantization* report = nullptr;
};

TEST_F(Quantize, TheReportDescribesTheFile) {
  ASSERT_EQ(run(), RUSH_OK) << rush_last_error();
  const auto result = rushlight::Quantization::adopt(report);
  EXPECT_EQ(result.info().quantized_bytes, std::filesystem::file_size(path));
  EXPECT_LT(result.info().quantized_bytes, std::filesystem::file_size(kModel) / 3);
  EXPECT_STREQ(result.layers().at(0).operation, "Conv");
  EXPECT_LT(result.layers().at(0).error, 0);
  auto layer = rushlight::detail::sized<rush_quantized_layer>();
  EXPECT_EQ(rush_quantization_get_layer(report, result.info().layer_count, &layer), RUSH_BAD_INPUT);
}

TEST_F(Quantize, ACallbackEndsTheWorkWithItsStatus) {
  options.progress = [](void* /*context*/, const char* stage, size_t /*done*/, size_t /*total*/) {
    return std::string(stage) == "writing" ? RUSH_CANCELLED : RUSH_OK;
  };
  EXPECT_EQ(run(), RUSH_CANCELLED);
  EXPECT_EQ(report, nullptr);
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Quantize, WhatIsMissingIsAnErrorAndNoCrash) {
  options.read_sample = [](void* /*context*/, size_t /*index*/, rush_value** /*sample*/) {
    return RUSH_OK;
  };
  EXPECT_EQ(run(), RUSH_BAD_INPUT);
  options.read_sample = nullptr;
  EXPECT_EQ(run(), RUSH_BAD_INPUT);
  EXPECT_THAT(rush_last_error(), testing::HasSubstr("read_sample"));
  EXPECT_EQ(rush_quantize(kModel, path.c_str(), nullptr, &report), RUSH_BAD_INPUT);
}

}  // namespace
}  // namespace rush::test::quantizing

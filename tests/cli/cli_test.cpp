#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>

#include "common/failure.h"
#include "common/measure.h"
#include "common/tensors.h"
#include "common/text.h"
#include "common/unicode.h"
#include "picture/codec.h"
#include "picture/container.h"
#include "picture/resize.h"
#include "results/render.h"

// The parts that sanitizers should see. tests/python/cli holds the command against Pillow and
// NumPy.
namespace rushlight::cli {
namespace {

Picture noise(Size size, size_t channels, std::mt19937& random) {
  Picture picture(size, channels);
  for (uint16_t& sample : picture.samples) sample = random() % 256;
  return picture;
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("caf\xc3\xa9 \x1b[2J\n\xc2\x9b\xff\xe2\x82"),
            "caf\xc3\xa9 \\x1b[2J\\x0a\\xc2\\x9b\\xff\\xe2\\x82");
}

TEST(Text, SpellsAmounts) {
  EXPECT_EQ(format_count(1'130'000), "1,130,000");
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(999'900), "1 MB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "18.4 EB");
}

TEST(Unicode, EveryCharacterSurvivesUtf8) {
  std::u32string all;
  for (char32_t code = 1; code <= 0x10ffff; code += code < 0x11000 ? 1 : 97) {
    if (code < 0xd800 || code > 0xdfff) all += code;
  }
  EXPECT_TRUE(decode_text(to_utf8(all)) == all);
  EXPECT_EQ(to_utf8(U"\u00e9\u20ac\U0001f408"), "\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\x88");
}

TEST(Measure, PercentilesInterpolate) {
  EXPECT_DOUBLE_EQ(median({4, 1, 3, 2}), 2.5);
  EXPECT_DOUBLE_EQ(percentile({4, 1, 3, 2}, 90), 3.7);
  EXPECT_DOUBLE_EQ(percentile({7}, 99), 7);
}

TEST(Numbers, ReadHalfPrecision) {
  const Value tensor = Value::zeros(RUSH_FLOAT16, {4});
  std::ranges::copy(std::array<uint16_t, 4>{0xc100, 0x0001, 0x7c00, 0x7e00},
                    static_cast<uint16_t*>(tensor.tensor().data));
  const Numbers numbers(tensor);
  EXPECT_EQ(numbers[0], -2.5);
  EXPECT_EQ(numbers[1], std::ldexp(1, -24));
  EXPECT_TRUE(std::isinf(numbers[2]));
  EXPECT_TRUE(std::isnan(numbers[3]));
}

TEST(Resize, KeepsAFlatPictureFlatAtAnySize) {
  std::mt19937 random(1);
  const auto any_size = [&] {
    return Size{1 + int64_t(random() % 40), 1 + int64_t(random() % 40)};
  };
  for (int trial = 0; trial < 300; ++trial) {
    Picture picture(any_size(), trial % 3 == 0 ? 1 : 3);
    std::ranges::fill(picture.samples, 200);
    const Size kept = any_size();
    const Size whole = size_before_crop(picture.size(), kept, trial % 5 == 0 ? 1 : 0.7);
    ASSERT_TRUE(whole.width >= kept.width && whole.height >= kept.height);
    const Picture result = resize(picture, whole, kept, Filter(trial % 2));
    EXPECT_TRUE(result.size() == kept);
    EXPECT_THAT(result.samples, testing::Each(200));
  }
}

TEST(Codec, APngKeepsEverySample) {
  std::mt19937 random(2);
  for (size_t channels = 1; channels <= 4; ++channels) {
    const Picture picture = noise({7, 5}, channels, random);
    EXPECT_EQ(decode_picture(encode_png(picture), "a").picture.samples, picture.samples);
  }
}

TEST(Codec, RefusesEveryCutOffPicture) {
  std::mt19937 random(3);
  const Picture picture = noise({9, 9}, 3, random);
  for (const std::string& file : {encode_png(picture), encode_jpeg(picture)}) {
    // A PNG's last four bytes are only the checksum of its closing mark.
    for (size_t size = 4; size < file.size() - 4; ++size) {
      EXPECT_THROW(decode_picture(file.substr(0, size), "a"), Failure) << size;
    }
  }
}

TEST(Container, DamagedExifDataGivesSomeOrientation) {
  using namespace std::string_literals;
  const std::string sound =
      "\xff\xd8\xff\xe1\0\x1e"s + "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"s;
  EXPECT_EQ(read_container(sound).orientation, 6);
  std::mt19937 random(4);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = sound;
    damaged[4 + random() % (sound.size() - 4)] = static_cast<char>(random());
    EXPECT_THAT(read_container(damaged).orientation,
                testing::AllOf(testing::Ge(1), testing::Le(8)));
  }
}

TEST(Render, IsNeverBlackWithoutAWarning) {
  std::mt19937 random(5);
  std::uniform_real_distribution<float> unit(-1, 1);
  for (int trial = 0; trial < 500; ++trial) {
    const Value tensor = Value::zeros(RUSH_FLOAT32, {1, 1 + trial % 6, 5, 6});
    const float offset = unit(random) * std::pow(10.0F, 4 * unit(random));
    const float scale = std::pow(10.0F, 6 * unit(random));
    for (float& value : tensor.elements<float>()) value = offset + scale * unit(random);
    const Rendering result = render(tensor, {});
    EXPECT_TRUE(std::ranges::max(result.picture.samples) >= 32 || !result.warnings.empty())
        << result.account;
  }
}

}  // namespace
}  // namespace rushlight::cli

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>

#include "common/measure.h"
#include "common/tensors.h"
#include "common/text.h"
#include "results/render.h"

// The parts that sanitizers should see. tests/python/cli holds the command against Pillow and
// NumPy.
namespace rushlight::cli {
namespace {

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

TEST(Render, IsNeverBlackWithoutAWarning) {
  std::mt19937 random(5);
  std::uniform_real_distribution<float> unit(-1, 1);
  for (int trial = 0; trial < 500; ++trial) {
    const Value tensor = Value::zeros(RUSH_FLOAT32, {1, 1 + trial % 6, 5, 6});
    const float offset = unit(random) * std::pow(10.0F, 4 * unit(random));
    const float scale = std::pow(10.0F, 6 * unit(random));
    for (float& value : tensor.elements<float>()) value = offset + scale * unit(random);
    const Rendering result = render_output(tensor, {});
    EXPECT_TRUE(std::ranges::max(result.pixels.elements<uint8_t>()) >= 32 ||
                !result.warnings.empty())
        << result.account;
  }
}

}  // namespace
}  // namespace rushlight::cli

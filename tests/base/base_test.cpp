#include <gtest/gtest.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/shape.h"

namespace rush::test {
namespace {

TEST(Printable, KeepsTextAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("größe 画像 🙂"), "größe 画像 🙂");
  EXPECT_EQ(printable("a\x1b[2J\n"), R"(a\x1b[2J\x0a)");
  EXPECT_EQ(printable("\xc2\x9b\xff\xe2\x82"), R"(\xc2\x9b\xff\xe2\x82)");
}

TEST(Shape, SizesThatWouldOverflowAreRefused) {
  constexpr int64_t kHuge = int64_t{1} << 32;
  EXPECT_THROW(check_shape(Dims{kHuge, kHuge}), Error);
  EXPECT_THROW(check_shape(Dims{kHuge, 0, kHuge}), Error);
  EXPECT_THROW(check_shape(Dims{2, -1}), Error);
  EXPECT_NO_THROW(check_shape(Dims{limits::kElements, 0}));
}

TEST(Shape, BroadcastingFollowsNumPy) {
  EXPECT_EQ(broadcast_shapes(Dims{2, 1, 3}, Dims{4, 1}), (Dims{2, 4, 3}));
  EXPECT_EQ(broadcast_shapes(Dims{1}, Dims{0}), Dims{0});
  EXPECT_THROW(broadcast_shapes(Dims{2}, Dims{0}), Error);
}

}  // namespace
}  // namespace rush::test

#include <algorithm>

#include "plan/arena.h"
#include "plan/view.h"
#include "support/tensors.h"

namespace rush::test {
namespace {

Dims offsets_of(const View& view) {
  Dims offsets;
  for_each_index(view.shape, [&](const Dims& index) {
    offsets.push_back(0);
    for (size_t axis = 0; axis < index.size(); ++axis)
      offsets.back() += index[axis] * view.strides[axis];
  });
  return offsets;
}

Dims random_factors(Random& random, int64_t count) {
  Dims factors;
  while (count > 1 && factors.size() < 4) {
    const int64_t factor = random.between(1, 6);
    if (count % factor != 0) continue;
    factors.push_back(factor);
    count /= factor;
  }
  factors.push_back(count);
  return factors;
}

TEST(View, AReshapeIsAViewExactlyWhenStridesCanExpressIt) {
  for (uint32_t seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Tensor tensor = random.tensor_in_any_layout(random.shape(random.between(0, 4), 4));
    const View view{tensor.type(), tensor.strides};
    const Dims wanted = offsets_of(view);
    // The only strides that could do: each axis's first step.
    View candidate{{view.dtype, random_factors(random, view.count())}};
    for (const int64_t step : dense_strides(candidate.shape)) {
      candidate.strides.push_back(step < view.count() ? wanted[step] : 0);
    }
    const std::optional<View> reshaped = view.reshaped(candidate.shape);
    ASSERT_EQ(reshaped.has_value(), offsets_of(candidate) == wanted);
    ASSERT_EQ(offsets_of(reshaped.value_or(view)), wanted);
  }
}

TEST(Arena, BlocksAliveTogetherNeverOverlap) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    // Some have enough to be placed in the order of time.
    std::vector<Lifetime> blocks(seed % 20 == 0 ? 600 : random.between(0, 30));
    for (Lifetime& block : blocks) {
      block.bytes = random.between(0, 1000);
      block.first = random.between(0, 20);
      block.last = block.first + random.between(0, 6);
    }
    const ArenaLayout layout = lay_out_arena(blocks);
    for (size_t a = 0; a < blocks.size(); ++a) {
      ASSERT_EQ(layout.offsets[a] % 64, 0);
      ASSERT_LE(layout.offsets[a] + blocks[a].bytes, layout.bytes);
      for (size_t b = 0; b < a; ++b) {
        const bool together =
            blocks[a].first <= blocks[b].last && blocks[b].first <= blocks[a].last;
        const bool overlap =
            std::max(layout.offsets[a], layout.offsets[b]) <
            std::min(layout.offsets[a] + blocks[a].bytes, layout.offsets[b] + blocks[b].bytes);
        ASSERT_FALSE(together && overlap);
      }
    }
  }
}

}  // namespace
}  // namespace rush::test

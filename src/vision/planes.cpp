#include "vision/planes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace rush::vision {
namespace {

// Told by the axis that has 1, 3 or 4 channels, if either has.
bool has_channels_last(int64_t first, int64_t middle, int64_t last, bool preferred) {
  const auto is_usual = [](int64_t count) { return count == 1 || count == 3 || count == 4; };
  if (is_usual(first) || is_usual(last)) return !is_usual(first);
  // Scores for a few classes, last, would otherwise make a sliver of a picture.
  return preferred || (last < first && last * 3 < middle);
}

}  // namespace

Planes::Planes(Tensor tensor, DType given_dtype, bool prefer_channels_last)
    : numbers(std::move(tensor)), dtype(given_dtype) {
  const size_t rank = numbers.rank();
  if (rank < 2 || numbers.count() == 0) {
    fail(ErrorKind::kBadInput,
         "a tensor of shape {} is no picture. Give one with a height and a width.",
         to_string(numbers.shape));
  }
  const int64_t first = rank > 2 ? numbers.shape[rank - 3] : 1;
  const int64_t middle = numbers.shape[rank - 2];
  const int64_t last = numbers.shape[rank - 1];
  channels_last = has_channels_last(first, middle, last, prefer_channels_last);
  size = channels_last ? Size{middle, first} : Size{last, middle};
  channels = static_cast<size_t>(channels_last ? last : first);
  check_size(size, "a picture");
  for (size_t index = 0; index < value_count(); ++index) {
    const double value = (*this)[index];
    if (!std::isfinite(value)) continue;
    min = finite == 0 ? value : std::min(min, value);
    max = finite == 0 ? value : std::max(max, value);
    ++finite;
  }
}

}  // namespace rush::vision

#include "results/planes.h"

#include <vector>

#include "picture/layout.h"

namespace rushlight::cli {

Planes::Planes(const Value& tensor, bool prefer_channels_last)
    : numbers(tensor), dtype(tensor.dtype()) {
  const Dims dims = tensor.shape();
  std::vector<int64_t> shape(dims.begin(), dims.end());
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  const size_t rank = shape.size();
  // Scores for a few classes, last, would otherwise make a sliver of a picture.
  const bool sliver = shape[rank - 1] < shape[rank - 3] && shape[rank - 1] * 3 < shape[rank - 2];
  const Layout layout = Layout::of(shape).value_or(
      prefer_channels_last || sliver ? Layout::channels_last(rank) : Layout::channels_first(rank));
  size = {shape[layout.width], shape[layout.height]};
  channels = static_cast<size_t>(shape[layout.channels]);
  channels_last = layout.is_channels_last();
  statistics = measure(numbers, value_count());
}

}  // namespace rushlight::cli

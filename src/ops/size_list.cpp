#include "ops/size_list.h"

#include <algorithm>

namespace rush::ops {

DimSpan sizes_between(DimSpan shape, int64_t first, int64_t end) {
  const int64_t rank = std::ssize(shape);
  const auto place = [&](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  return shape.subspan(place(first), std::max<int64_t>(place(end) - place(first), 0));
}

std::optional<Tensor> SizeList::from_sizes(const Inputs& inputs) const {
  Dims sizes;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto [kind, first, end] = pieces[i];
    if (kind == Piece::Kind::kConstant) {
      sizes.push_back(first);
    } else if (kind == Piece::Kind::kSize) {
      sizes.push_back(inputs.shape(i)[resolve_axis(first, inputs.shape(i).size())]);
    } else {
      for (const int64_t size : sizes_between(inputs.shape(i), first, end)) sizes.push_back(size);
    }
  }
  return scalar ? Tensor::of(sizes, {}) : Tensor::list(sizes);
}

std::vector<Dims> SizeList::infer(const Inputs& inputs) const {
  return {from_sizes(inputs)->shape};
}

void SizeList::plan(StepBuilder& builder) const {
  builder.alias(0, builder.constant(*from_sizes(builder)));
}

}  // namespace rush::ops

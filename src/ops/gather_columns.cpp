#include "ops/gather_columns.h"

#include "base/number_formats.h"

namespace rush::ops {
namespace {

void copy_column(const kernels::HalfWeights& weights, int64_t depth, int64_t column, uint16_t* to) {
  using kernels::kPanel;
  const uint16_t* from = weights.values + column / kPanel * kPanel * depth + column % kPanel;
  for (int64_t k = 0; k < depth; ++k) to[k] = from[k * kPanel];
  if (weights.scales == nullptr) return;
  for (int64_t k = 0; k < depth; ++k)
    to[k] = encode_float16(decode_float16(to[k]) * weights.scales[column]);
}

}  // namespace

std::vector<Dims> GatherColumns::infer(const Inputs& inputs) const {
  Dims shape = inputs.shape(0);
  shape.push_back(product_.packed->recipe.filter.inputs);
  return {shape};
}

void GatherColumns::plan(StepBuilder& builder) const {
  const kernels::Filter& filter = product_.packed->recipe.filter;
  // With a stride of 1, the offsets are the checked indices.
  const View numbers{{DType::kFloat16, {filter.outputs}}, {1}};
  const View columns = locate_along(builder, numbers, builder.input(0), 0, negatives_).offsets;
  const auto run =
      [filter, count = columns.count(), at = columns.address,
       from = builder.constant(product_.packed->elements).address,
       to = builder.output(Layout::row_major(columns.rank() + 1)).address](const Frame& frame) {
        const kernels::HalfWeights weights = filter.halves(frame.at(from));
        for_items(frame.team(), count, 2 * filter.inputs, [&](int64_t begin, int64_t end, int) {
          for (int64_t i = begin; i < end; ++i) {
            copy_column(weights, filter.inputs, frame.at<int64_t>(at)[i],
                        frame.at<uint16_t>(to) + i * filter.inputs);
          }
        });
      };
  builder.emit({"gather", run});
}

}  // namespace rush::ops

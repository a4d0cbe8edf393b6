#include "ops/block_matmul.h"

#include <vector>

#include "kernels/block_product.h"
#include "ops/matmul.h"

namespace rush::ops {

DType BlockMatMul::result_dtype(std::span<const DType> inputs) const {
  std::vector<DType> floats(inputs.begin(), inputs.end());
  floats.erase(floats.begin() + kWeights);
  return float32_only(floats);
}

Dims BlockMatMul::own_shape(const Inputs& inputs) const {
  if (inputs.has(kBias) && inputs.shape(kBias) != Dims{channels()}) {
    fail(ErrorKind::kBadInput, "its bias has shape {}, but there are {} output channels.",
         to_string(inputs.shape(kBias)), channels());
  }
  return product_shape(inputs.shape(0), {layout().depth, channels()});
}

Layout BlockMatMul::own_layout(const Inputs& /*inputs*/, size_t rank) const {
  return {.order = row_major_order(rank), .packed_axes = 1, .even_rows = true};
}

void BlockMatMul::plan_own(StepBuilder& builder, const Destination& destination) const {
  using kernels::BlockProduct;
  const Layout rows = own_layout(builder, builder.shape(0).size());
  const auto stride_of = [&](const View& view) {
    return static_cast<ptrdiff_t>(view.row_stride(rows));
  };
  const View input = builder.input(0, rows);
  const kernels::BlockProductJob pattern{
      .weights = {layout()},
      .rows = input.count() / layout().depth,
      .input_stride = stride_of(input),
      .residual_stride = destination.residual ? stride_of(*destination.residual) : 0,
      .output_stride = stride_of(destination.output),
      .epilogue = destination.epilogue};
  const BlockProduct product(builder.cpu().kernels,
                             BlockProduct::choose(layout(), pattern.rows, may_quantize_), pattern);
  const int64_t floats = product.prepared_floats();
  const Address prepared =
      floats > 0 ? builder.temporary({DType::kFloat32, {floats}}, Dims{0}).address : Address{};
  const auto run = [product, prepared, from = input.address, weights = packed_weights(builder),
                    bias = builder.dense_input(kBias), residual = destination.residual_address(),
                    to = destination.output.address](const Frame& frame) {
    product.run({frame.at(from), frame.at<std::byte>(weights), frame.at(bias), frame.at(residual),
                 frame.at(to), frame.at(prepared)},
                frame.team());
  };
  builder.emit({product.name(), run, product.flops(), product.scratch_bytes()});
}

}  // namespace rush::ops

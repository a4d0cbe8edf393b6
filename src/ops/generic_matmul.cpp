#include "ops/generic_matmul.h"

#include "ops/matmul.h"

namespace rush::ops {

DType GenericMatMul::result_dtype(std::span<const DType> inputs) const {
  return float32_only(inputs);
}

std::vector<Dims> GenericMatMul::infer(const Inputs& inputs) const {
  return {product_shape(inputs.shape(0), inputs.shape(1))};
}

void GenericMatMul::plan(StepBuilder& builder) const { MatMul().plan(builder); }

}  // namespace rush::ops

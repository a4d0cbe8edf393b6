#include "ops/fusible.h"

#include "ops/elementwise.h"

namespace rush::ops {

std::vector<Dims> Fusible::infer(const Inputs& inputs) const {
  const Dims shape = own_shape(inputs);
  const size_t residual = residual_input();
  return {inputs.has(residual) ? broadcast_shapes(shape, inputs.shape(residual)) : shape};
}

void Fusible::plan(StepBuilder& builder) const {
  const Dims shape = own_shape(builder);
  const Layout layout = own_layout(builder, shape.size());
  const size_t residual = residual_input();
  if (builder.has(residual) && builder.shape(residual) != shape) {
    plan_with_broadcast_residual(builder, shape, layout);
    return;
  }
  Destination destination{.epilogue = epilogue};
  if (builder.has(residual)) destination.residual = builder.input(residual, layout);
  destination.output = builder.output(0, layout, {residual});
  plan_own(builder, destination);
}

// Fusion happens before shapes are known, so an addition that broadcasts is taken apart again here.
void Fusible::plan_with_broadcast_residual(StepBuilder& builder, const Dims& shape,
                                           const Layout& layout) const {
  const View own = builder.temporary({DType::kFloat32, shape}, layout.order);
  plan_own(builder, {.output = own, .epilogue = {.first = epilogue.first}});
  const View residual = builder.input(residual_input());
  const View& leader = residual.count() > own.count() ? residual : own;
  const View output =
      builder.output(leader.broadcast_to(builder.output_type(0).shape).walking_layout());
  emit_binary(builder, Binary::Kind::kAdd, own, residual, output);
  for (const kernels::Activation& activation : {epilogue.second, epilogue.last}) {
    if (activation.function != kernels::Function::kIdentity) {
      emit_activation(builder, activation, output, output);
    }
  }
}

}  // namespace rush::ops

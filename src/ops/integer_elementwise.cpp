#include "ops/integer_elementwise.h"

#include "ops/element_walk.h"

namespace rush::ops {

IntegerBinary::IntegerBinary(Binary::Kind kind, const CodeFormat& a, const CodeFormat& b,
                             const CodeFormat& result, const kernels::CodeRange& range)
    : result_type(result.dtype),
      arithmetic{.multiplies = kind == Binary::Kind::kMultiply,
                 .inputs = {a.range(), b.range()},
                 .scales = {a.scale / result.scale, b.scale / result.scale},
                 .output = range} {
  if (kind == Binary::Kind::kSubtract) arithmetic.scales[1] = -arithmetic.scales[1];
  if (arithmetic.multiplies) arithmetic.scales[0] = a.scale * b.scale / result.scale;
}

void IntegerBinary::plan(StepBuilder& builder) const {
  const View output = elementwise_output(builder);
  emit_walk(builder, "int8-arithmetic",
            walk_together(builder, output, {{builder.input(0), builder.input(1)}}),
            [kernel = builder.cpu().kernels.integers->arithmetic,
             how = arithmetic](const kernels::Plane& plane) { kernel(plane, how); });
}

void LookUp::plan(StepBuilder& builder) const {
  const Layout layout = builder.input(0).walking_layout();
  const View input = builder.input(0, layout);
  emit_walk(builder, "int8-look-up", {builder.output(0, layout, {0}), input},
            [kernel = builder.cpu().kernels.integers->look_up,
             entries = table](const kernels::Plane& plane) { kernel(plane, entries.data()); });
}

}  // namespace rush::ops

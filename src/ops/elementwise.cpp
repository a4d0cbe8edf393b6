#include "ops/elementwise.h"

#include <utility>

#include "kernels/loop_nest.h"
#include "ops/scalar_loops.h"

namespace rush::ops {
namespace {

using kernels::LoopNest;
using kernels::Plane;

// The output first, then the inputs.
using Operands = std::vector<View>;

// The result follows the layout of the first input that is not broadcast.
View output_for(StepBuilder& builder) {
  const Dims& shape = builder.output_type(0).shape;
  size_t leader = 0;
  for (size_t i = builder.count(); i-- > 0;) {
    if (builder.find(i)->count() >= builder.find(leader)->count()) leader = i;
  }
  return builder.output(0, builder.input(leader).broadcast_to(shape).walking_layout(), {0, 1, 2});
}

// Inputs that would be read across the grain are rearranged first, which is faster than that.
Operands walk_together(StepBuilder& builder, const View& output, std::span<const View> inputs) {
  const Layout layout = output.walking_layout();
  Operands operands{output};
  for (const View& input : inputs) {
    View view = input.broadcast_to(output.shape);
    const bool repeats = layout.packed_axes > 0 &&
                         view.strides[layout.order[output.rank() - layout.packed_axes]] == 0;
    if (!repeats && !view.fits(layout)) {
      Dims padded(output.rank() - input.rank(), 1);
      padded.insert(padded.end(), input.shape.begin(), input.shape.end());
      view = builder.copied(input.broadcast_to(padded), layout).broadcast_to(output.shape);
    }
    operands.push_back(std::move(view));
  }
  return operands;
}

template <class Kernel>
void emit_walk(StepBuilder& builder, const char* name, const Operands& operands, Kernel kernel) {
  std::vector<LoopNest::Operand> strides;
  std::array<Address, LoopNest::kMostOperands> addresses;
  for (const View& view : operands) {
    addresses[strides.size()] = view.address;
    strides.push_back({view.strides, dtype_size(view.dtype)});
  }
  const auto run = [nest = LoopNest(operands[0].shape, strides), addresses,
                    kernel](const Frame& frame) {
    LoopNest::Pointers data;
    for (size_t i = 0; i < data.size(); ++i) data[i] = frame.at<std::byte>(addresses[i]);
    nest.run(data, frame.team(), kernel);
  };
  builder.emit({name, run, static_cast<uint64_t>(operands[0].count())});
}

void emit_scalar(StepBuilder& builder, const Operands& operands, ScalarLoop loop, float parameter) {
  emit_walk(builder, "scalar", operands,
            [loop, parameter](const Plane& plane) { loop(plane, parameter); });
}

void plan_scalar(StepBuilder& builder, ScalarLoop loop, float parameter = 0) {
  Operands operands{output_for(builder)};
  for (size_t i = 0; i < builder.count(); ++i) {
    operands.push_back(builder.input(i).broadcast_to(operands[0].shape));
  }
  emit_scalar(builder, operands, loop, parameter);
}

// Vector kernels write consecutive elements, and `activate` reads them too.
template <class Emit>
void emit_packed(StepBuilder& builder, const View& output, const Emit& emit) {
  const Layout layout = output.walking_layout();
  if (output.fits(layout)) return emit(output);
  const View packed = builder.temporary(output, layout.order);
  emit(packed);
  builder.copy(packed, output);
}

}  // namespace

void emit_activation(StepBuilder& builder, const kernels::Activation& activation, const View& input,
                     const View& output) {
  emit_packed(builder, output, [&](const View& target) {
    View source = input;
    if (!source.fits(target.walking_layout())) {
      builder.copy(source, target);
      source = target;
    }
    emit_walk(builder, "activate", {target, source},
              [kernel = builder.cpu().kernels.activate, activation](const Plane& plane) {
                kernel(plane, activation);
              });
  });
}

void emit_binary(StepBuilder& builder, Binary::Kind kind, const View& a, const View& b,
                 const View& output) {
  if (a.dtype != DType::kFloat32 || kind > Binary::Kind::kPrelu) {
    emit_scalar(builder, {output, a.broadcast_to(output.shape), b.broadcast_to(output.shape)},
                binary_loop(kind, a.dtype), 0);
    return;
  }
  emit_packed(builder, output, [&](const View& target) {
    emit_walk(builder, "arithmetic", walk_together(builder, target, {{a, b}}),
              [kernel = builder.cpu().kernels.arithmetic, kind](const Plane& plane) {
                kernel(plane, static_cast<kernels::Arithmetic>(kind));
              });
  });
}

std::vector<Dims> Elementwise::infer(const Inputs& inputs) const {
  Dims shape = inputs.shape(0);
  for (size_t i = 1; i < inputs.count(); ++i) shape = broadcast_shapes(shape, inputs.shape(i));
  return {shape};
}

void Activate::plan(StepBuilder& builder) const {
  emit_activation(builder, activation, builder.input(0), output_for(builder));
}

DType Unary::result_dtype(std::span<const DType> inputs) const {
  require_arithmetic(inputs[0]);
  return kind <= Kind::kSign || is_floating(inputs[0]) ? inputs[0] : float32_only(inputs);
}

void Unary::plan(StepBuilder& builder) const {
  plan_scalar(builder, unary_loop(kind, builder.find(0)->dtype), alpha);
}

DType Binary::result_dtype(std::span<const DType> inputs) const {
  const DType dtype = common_dtype(inputs);
  require_arithmetic(dtype);
  if (kind >= Kind::kAnd && dtype != DType::kBool) {
    fail(ErrorKind::kDamaged, "its inputs are {}, but must be bool.", dtype_name(dtype));
  }
  return kind >= Kind::kEqual ? DType::kBool : dtype;
}

void Binary::plan(StepBuilder& builder) const {
  emit_binary(builder, kind, builder.input(0), builder.input(1), output_for(builder));
}

DType Where::result_dtype(std::span<const DType> inputs) const {
  if (inputs[0] != DType::kBool) {
    fail(ErrorKind::kDamaged, "its condition is {}, but must be bool.", dtype_name(inputs[0]));
  }
  require_arithmetic(inputs[1]);
  return common_dtype(inputs.subspan(1));
}

void Where::plan(StepBuilder& builder) const {
  plan_scalar(builder, where_loop(builder.find(1)->dtype));
}

DType Cast::result_dtype(std::span<const DType> inputs) const {
  require_arithmetic(inputs[0]);
  require_arithmetic(to);
  return to;
}

void Cast::plan(StepBuilder& builder) const {
  plan_scalar(builder, cast_loop(builder.find(0)->dtype, to));
}

}  // namespace rush::ops

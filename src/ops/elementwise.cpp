#include "ops/elementwise.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/half_kernels.h"
#include "ops/cast_loops.h"
#include "ops/scalar_loops.h"

namespace rush::ops {
namespace {

using kernels::Plane;

void plan_loop(StepBuilder& builder, StripLoop loop) {
  Operands operands{elementwise_output(builder)};
  for (size_t i = 0; i < builder.count(); ++i) operands.push_back(builder.input(i));
  emit_loop(builder, std::move(operands), std::move(loop));
}

// The value of an input that is one float32 for the whole plan.
std::optional<float> known_number(const Inputs& inputs, size_t index) {
  const Tensor* tensor = inputs.known(index);
  if (tensor == nullptr || tensor->dtype != DType::kFloat32 || tensor->count() != 1) return {};
  return *tensor->data<float>();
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
  if (input.dtype == DType::kFloat64) {
    return emit_loop(builder, {output, input}, float64_activation_loop(activation));
  }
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
    return emit_loop(builder, {output, a, b}, binary_loop(kind, a.dtype));
  }
  emit_packed(builder, output, [&](const View& target) {
    emit_walk(builder, "arithmetic", walk_together(builder, target, {{a, b}}),
              [kernel = builder.cpu().kernels.arithmetic, kind](const Plane& plane) {
                kernel(plane, static_cast<kernels::Arithmetic>(kind));
              });
  });
}

void emit_cast(StepBuilder& builder, const View& input, const View& output,
               const Narrowing& narrowing) {
  if (input.dtype == output.dtype) return builder.copy(input, output);
  const auto casts = [&](DType from, DType to) {
    return input.dtype == from && output.dtype == to;
  };
  const bool widens = casts(DType::kFloat16, DType::kFloat32);
  if (widens || casts(DType::kFloat32, DType::kFloat16)) {
    const kernels::HalfKernels& halves = *builder.cpu().kernels.halves;
    const Layout layout = output.walking_layout();
    if (input.shape == output.shape && input.fits(layout) && output.fits(layout))
      return emit_walk(builder, "cast", {output, input}, widens ? halves.widen : halves.narrow);
  }
  emit_loop(builder, {output, input}, cast_loop(input.dtype, output.dtype, narrowing));
}

View converted(StepBuilder& builder, const View& view, DType to) {
  if (view.dtype == to) return view;
  View result = builder.temporary({to, view.shape}, memory_order(view.shape, view.strides));
  emit_cast(builder, view, result);
  return result;
}

void require_floating(DType dtype) {
  require_arithmetic(dtype);
  if (!is_floating(dtype)) {
    fail(ErrorKind::kDamaged, "its input is {}, but must have a floating-point type.",
         dtype_name(dtype));
  }
}

void require_numbers(DType dtype) {
  require_arithmetic(dtype);
  if (dtype == DType::kBool) fail(ErrorKind::kDamaged, "it takes numbers, not bool.");
}

void require_no_strings(std::span<const DType> dtypes) {
  if (std::ranges::count(dtypes, DType::kString) > 0) {
    fail(ErrorKind::kDamaged, "it takes numbers, not strings.");
  }
}

std::vector<Dims> Elementwise::infer(const Inputs& inputs) const {
  Dims shape = inputs.shape(0);
  for (size_t i = 1; i < inputs.count(); ++i) shape = broadcast_shapes(shape, inputs.shape(i));
  return {shape};
}

DType Activate::result_dtype(std::span<const DType> inputs) const {
  require_floating(inputs[0]);
  return inputs[0];
}

void Activate::plan(StepBuilder& builder) const {
  emit_activation(builder, activation, builder.input(0), elementwise_output(builder));
}

DType Unary::result_dtype(std::span<const DType> inputs) const {
  kind <= Kind::kSign ? require_arithmetic(inputs[0]) : require_floating(inputs[0]);
  return inputs[0];
}

void Unary::plan(StepBuilder& builder) const {
  plan_loop(builder, unary_loop(kind, builder.find(0)->dtype, alpha));
}

DType Binary::result_dtype(std::span<const DType> inputs) const {
  const DType dtype = common_dtype(inputs);
  require_arithmetic(dtype);
  if (kind >= Kind::kAnd && dtype != DType::kBool) {
    fail(ErrorKind::kDamaged, "its inputs are {}, but must be bool.", dtype_name(dtype));
  }
  if (is_bitwise(kind) && (is_floating(dtype) || dtype == DType::kBool)) {
    fail(ErrorKind::kDamaged, "its inputs are {}, but must be integers.", dtype_name(dtype));
  }
  return kind >= Kind::kEqual ? DType::kBool : dtype;
}

void Binary::plan(StepBuilder& builder) const {
  const View a = builder.input(0);
  const View b = builder.input(1);
  const View output = elementwise_output(builder);
  const std::optional<float> exponent =
      kind == Kind::kPower ? known_number(builder, 1) : std::nullopt;
  if (exponent == 2.F) return emit_binary(builder, Kind::kMultiply, a, a, output);
  if (exponent == 3.F) return emit_loop(builder, {output, a}, float32_cube_loop());
  emit_binary(builder, kind, a, b, output);
}

DType Where::result_dtype(std::span<const DType> inputs) const {
  if (inputs[0] != DType::kBool) {
    fail(ErrorKind::kDamaged, "its condition is {}, but must be bool.", dtype_name(inputs[0]));
  }
  return common_dtype(inputs.subspan(1));
}

void Where::plan(StepBuilder& builder) const {
  plan_loop(builder, where_loop(builder.find(1)->dtype));
}

DType Cast::result_dtype(std::span<const DType> inputs) const {
  require_no_strings({{inputs[0], to}});
  return to;
}

void Cast::plan(StepBuilder& builder) const {
  emit_cast(builder, builder.input(0), elementwise_output(builder), narrowing);
}

DType BitCast::result_dtype(std::span<const DType> inputs) const {
  require_no_strings({{inputs[0], to}});
  if (value_bits(inputs[0]) != value_bits(to)) {
    fail(ErrorKind::kDamaged, "the bits of {} cannot be read as {}, which has another width.",
         dtype_name(inputs[0]), dtype_name(to));
  }
  return to;
}

void BitCast::plan(StepBuilder& builder) const {
  View input = builder.input(0);
  input.dtype = to;
  builder.copy(input, elementwise_output(builder));
}

}  // namespace rush::ops

#include "formats/torch/aten/forms.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/torch/aten/promotion.h"

namespace rush::torch {
namespace {

// A copy of `value` with each tensor changed, in tuples and lists too.
template <class Change>
IValue map_tensors(const IValue& value, const Change& change) {
  if (const auto* tensor = value.as<TensorRef>()) return change(*tensor);
  if (const auto* complex = value.as<Complex>()) return Complex{change(complex->pairs)};
  const auto* tuple = value.as<TupleRef>();
  if (tuple == nullptr && !value.is<ListRef>()) return value;
  std::vector<IValue> items = value.items();
  for (IValue& item : items) {
    if (const auto* tensor = item.as<TensorRef>()) item = change(*tensor);
    if (const auto* complex = item.as<Complex>()) item = Complex{change(complex->pairs)};
  }
  return tuple != nullptr ? IValue::tuple(std::move(items), (*tuple)->names)
                          : IValue::list(std::move(items));
}

DType first_dtype(Arguments arguments) {
  for (const IValue& argument : arguments) {
    const bool is_list = argument.is<ListRef>() && !argument.items().empty();
    if (const auto* tensor = (is_list ? argument.items()[0] : argument).as<TensorRef>())
      return (*tensor)->dtype();
  }
  return DType::kUnknown;
}

// Where the weights of a kWidensLayer row are. What is computed from constants alone is folded.
std::optional<size_t> place_of_weights(Recorder& r, Arguments arguments) {
  std::optional<size_t> place;
  bool has_input = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto* tensor = arguments[i].as<TensorRef>();
    if (tensor == nullptr) continue;
    has_input |= !r.is_foreseeable(r.value(*tensor));
    if ((*tensor)->rank() >= 2) place = i;
  }
  return has_input ? place : std::nullopt;
}

ValueId cast_for_writing(Recorder& r, ValueId result, DType target) {
  if (!can_cast(r.dtype(result), target)) {
    fail(ErrorKind::kBadInput, "its result is {}, which cannot be written into a tensor of {}.",
         dtype_name(r.dtype(result)), dtype_name(target));
  }
  return r.cast(result, target);
}

// A target and a result as real tensors. Throws unless both are real or both complex.
std::pair<TensorRef, TensorRef> real_parts(const IValue& target, const IValue& result) {
  const auto* complex = target.as<Complex>();
  if (complex != nullptr && result.is<Complex>())
    return {complex->pairs, result.as<Complex>()->pairs};
  if (target.is<TensorRef>() && result.is<TensorRef>())
    return {target.to_tensor(), result.to_tensor()};
  fail(ErrorKind::kUnsupported, "writing a {} into a {} is not supported.", result.type_name(),
       target.type_name());
}

}  // namespace

void write_result(Recorder& r, const TensorRef& target, ValueId result) {
  const Geometry& geometry = target->geometry;
  for (size_t axis = 0; axis < geometry.shape.size(); ++axis) {
    if (geometry.strides[axis] != 0 || geometry.shape[axis] <= 1 ||
        element_count(geometry.shape) == 0) {
      continue;
    }
    fail(ErrorKind::kBadInput,
         "it writes into an expanded tensor, whose elements share their memory. Clone that first.");
  }
  r.write(target, cast_for_writing(r, result, target->dtype()));
}

IValue lower_row(Recorder& r, const Row& row, Arguments arguments) {
  const DType half = (row.trait & Row::kWidens) != 0 ? first_dtype(arguments) : DType::kUnknown;
  if (!is_half(half)) return row.lower(r, arguments);
  const auto converting = [&r](auto applies, DType to) {
    return [&r, applies, to](const TensorRef& tensor) {
      return applies(tensor->dtype()) ? r.tensor_like(r.cast(r.value(tensor), to), tensor) : tensor;
    };
  };
  std::vector<IValue> widened(arguments.begin(), arguments.end());
  if (const auto place =
          row.trait == Row::kWidensLayer ? place_of_weights(r, arguments) : std::nullopt) {
    const TensorRef& weights = arguments[*place].to_tensor();
    widened[*place] = r.tensor_like(r.widen_layer_weights(r.value(weights)), weights);
  }
  for (IValue& argument : widened)
    argument = map_tensors(argument, converting(is_half, DType::kFloat32));
  return map_tensors(row.lower(r, widened),
                     converting([](DType dtype) { return dtype == DType::kFloat32; }, half));
}

IValue lower_in_place(Recorder& r, const Row& row, Arguments arguments) {
  const auto [target, result] = real_parts(arguments[0], lower_row(r, row, arguments));
  if (result == target) return arguments[0];
  (row.trait & Row::kView) != 0 ? r.rebind(target, result)
                                : write_result(r, target, r.value(result));
  return arguments[0];
}

IValue lower_copying(Recorder& r, const Row& row, Arguments arguments) {
  return map_tensors(lower_row(r, row, arguments), [&](const TensorRef& view) {
    return clone(r, view, MemoryFormat::kContiguous);
  });
}

IValue lower_into_out(Recorder& r, const Row& row, Arguments arguments) {
  const auto [target, result] =
      real_parts(arguments.back(), lower_row(r, row, arguments.first(arguments.size() - 1)));
  if (r.sym_sizes(target) == r.sym_sizes(result)) {
    write_result(r, target, r.value(result));
  } else {
    r.rebind(target, r.tensor(cast_for_writing(r, r.value(result), target->dtype())));
  }
  return arguments.back();
}

}  // namespace rush::torch

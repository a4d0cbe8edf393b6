#pragma once

// PyTorch's rules for element types. An operand is a tensor, a bool, an int or a float.

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "formats/torch/record/recorder.h"

namespace rush::torch {

// A type of a higher category always prevails.
enum class Category : uint8_t { kBool, kInteger, kFloating };
Category category_of(DType dtype);
// Of a floating-point type of 16 bits or more.
double largest_finite(DType dtype);

// torch.promote_types. Throws for the pairs that PyTorch refuses.
DType promote_types(DType a, DType b);
// torch.result_type. Tensors without axes count only if their category is above that of the tensors
// with axes, and numbers only if theirs is above that of all tensors. None is passed over.
DType result_type(Arguments operands);
inline DType result_type(std::initializer_list<IValue> operands) {
  return result_type(Arguments(operands.begin(), operands.size()));
}
// torch.can_cast: whether an in-place operator may write such a result into such a tensor.
inline bool can_cast(DType from, DType to) { return category_of(from) <= category_of(to); }
// What sin or a true division makes of it: integers and bools become float32.
inline DType floating_type(DType dtype) { return is_floating(dtype) ? dtype : DType::kFloat32; }
// What it is computed in: float16 and bfloat16 become float32.
inline DType working_type(DType dtype) { return is_half(dtype) ? DType::kFloat32 : dtype; }
// An optional ScalarType argument.
DType dtype_or(const IValue& argument, DType fallback);

// As Tensor.to converts. It adds nothing where the type is already right.
ValueId convert(Recorder& r, ValueId value, DType to);
// An operand's elements in that type; None gives kAbsent.
ValueId operand_as(Recorder& r, const IValue& operand, DType dtype);
// The same for a number that fills a tensor, which PyTorch refuses if the type cannot hold it.
ValueId filling_as(Recorder& r, const IValue& operand, DType dtype);
// Each operand's elements in their result_type.
std::vector<ValueId> promoted(Recorder& r, Arguments operands);

// These throw kBadInput. `what` is "its input", "the indices", ...
void require_floating(DType dtype, std::string_view what = "its input");
void refuse_floating(DType dtype, std::string_view what = "its input");
void refuse_bool(DType dtype, std::string_view what = "its input");

}  // namespace rush::torch

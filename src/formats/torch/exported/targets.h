#pragma once

// The operators that stand for what a program calls.

#include <string>
#include <string_view>

namespace rush::torch::exported {

// "aten::add" for "torch.ops.aten.add.Tensor" and for "_operator.add". A function that no operator
// stands for keeps its name.
std::string operator_name(std::string_view target);

}  // namespace rush::torch::exported

#pragma once

// The aten:: operators that PyTorch runs on quantised tensors, by way of their plain rows.

#include "formats/torch/aten/operator.h"

namespace rush::torch {

// Itself, or as a list.
bool holds_quantized(const IValue& value);

// Whether the call is one of those.
bool works_on_quantized(std::string_view name, Arguments positional,
                        std::span<const Keyword> keywords);
// Makes such a call.
IValue call_on_quantized(Recorder& r, std::string_view name, Arguments positional,
                         std::span<const Keyword> keywords);

}  // namespace rush::torch

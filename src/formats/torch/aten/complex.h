#pragma once

// Complex tensors, by way of their real and imaginary parts.

#include "formats/torch/aten/operator.h"

namespace rush::torch {

// Views of a complex tensor. Of anything else, the real part is itself and the imaginary one zero.
IValue real_part(Recorder& r, const IValue& z);
IValue imaginary_part(Recorder& r, const IValue& z);
// The parts are broadcast and promoted.
Complex complex_of(Recorder& r, const IValue& real, const IValue& imaginary);

// Whether the call has a complex argument, and its operator moves, adds or measures. Such a one
// needs no row for it, since it does to each part what it does to a real tensor.
bool works_on_parts(std::string_view name, Arguments positional, std::span<const Keyword> keywords);
// Makes such a call.
IValue call_on_parts(Recorder& r, std::string_view name, Arguments positional,
                     std::span<const Keyword> keywords);

}  // namespace rush::torch

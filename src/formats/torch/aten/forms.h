#pragma once

// The forms that follow from an operator's row; see call.h.

#include "formats/torch/aten/call.h"

namespace rush::torch {

// The row's own result, with its traits applied.
IValue lower_row(Recorder& r, const Row& row, Arguments arguments);
IValue lower_in_place(Recorder& r, const Row& row, Arguments arguments);
IValue lower_copying(Recorder& r, const Row& row, Arguments arguments);
// The last argument is `out`, which the row is not given.
IValue lower_into_out(Recorder& r, const Row& row, Arguments arguments);

}  // namespace rush::torch

#pragma once

// The schema numbers its enums in its own way. These give TorchScript's numbers, and throw
// kUnsupported with a phrase for an UnsupportedList.

#include <cstdint>

#include "formats/torch/exported/json.h"

namespace rush::torch::exported {

int64_t read_scalar_type(const Json& number);
int64_t read_layout(const Json& number);
int64_t read_memory_format(const Json& number);

}  // namespace rush::torch::exported

#pragma once

// Pickles are read as data: a fixed list of types is built, and nothing that they name is called.

#include <string_view>

#include "formats/torch/archive.h"
#include "formats/torch/value.h"

namespace rush::torch {

// Reads `name`.pkl, whose storages are in the folder `name`. For what torch.save wrote, that is
// "data". Tensors are views of weights, on whichever device they were saved; an OrderedDict is a
// dict, and a Parameter its tensor. The result has no cycles.
IValue read_pickle(const Archive& archive, std::string_view name);

}  // namespace rush::torch

#pragma once

#include "formats/torch/archive.h"
#include "script/code.h"

namespace rush::script {

// Whether torch.export.save wrote it, in any release.
bool is_exported_program(const torch::Archive& archive);
Module load_exported_program(const torch::Archive& archive);

}  // namespace rush::script

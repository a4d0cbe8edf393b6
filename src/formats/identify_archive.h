#pragma once

// What an archive or a pickle is, when it is no model of ours. Nothing in it is built or run.

#include "base/mapped_file.h"
#include "formats/torch/archive.h"

namespace rush::formats {

// Whether PyTorch wrote it, be it a model or not.
bool is_from_pytorch(const torch::Archive& archive);
// Whether it is a .pt2 with machine code in the place of its graph.
bool is_compiled_package(const torch::Archive& archive);

[[noreturn]] void refuse_archive(const torch::Archive& archive);
// For bytes that begin with a pickle, as torch.save's did before PyTorch 1.6.
[[noreturn]] void refuse_pickle(Bytes bytes);

}  // namespace rush::formats

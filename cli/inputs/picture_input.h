#pragma once

#include <string>

#include "common/tensors.h"
#include "options.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

struct FittedPicture {
  Value tensor;
  bool channels_last;
  std::string account;  // what was done: "640x480 RGB, stretched to 224x224 (bilinear), ..."
};

// Makes the tensor that an input takes from a picture file.
FittedPicture fit_picture(std::string_view file, const Signature& declared,
                          const PictureOptions& options);

// Fills in what TorchScript leaves open. By PyTorch's custom a tensor is a batch of float32 RGB
// pictures, and a list of tensors has one picture in each. If `sized`, the size that the model was
// traced with gives way.
Signature as_picture(Signature input, bool sized);

// Fails if --size contradicts a dimension that the model fixes; `declared` has -1 for a free one.
void check_size_is_free(Size wanted, Size declared, const Signature& input);

}  // namespace rushlight::cli

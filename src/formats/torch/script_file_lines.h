#pragma once

// The .debug_pkl beside each source file, which leads from the code that PyTorch printed back to
// the author's own.

#include <functional>
#include <string>
#include <string_view>

#include "formats/torch/archive.h"

namespace rush::torch {

// Gives the author's line for a byte of the source file `entry`; see SourceFile::original_line.
// Nothing is unpacked until it is first asked.
std::function<std::string(size_t offset)> original_lines(const Archive& archive,
                                                         std::string_view entry);

}  // namespace rush::torch

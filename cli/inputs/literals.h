#pragma once

#include <functional>
#include <optional>
#include <string>

#include "inputs/annotation.h"

namespace rushlight::cli {

// The tensor in a picture or a .npy file.
using ReadTensor = std::function<Value(const std::string& path)>;

// An argument that is no file: the text itself where a string is wanted, and otherwise JSON, in
// which a string that stands for a tensor names its file. Nothing if it is not JSON.
std::optional<Value> parse_literal(const std::string& text, const Annotation& wanted,
                                   const ReadTensor& read);

}  // namespace rushlight::cli

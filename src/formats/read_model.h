#pragma once

#include <string>

#include "base/mapped_file.h"
#include "graph/graph.h"

namespace rush::formats {

// The format is told by content. The graph refers to neither the file nor the bytes afterwards.
Graph read_model_file(const std::string& path);
Graph read_model(Bytes bytes);

}  // namespace rush::formats

#pragma once

#include <string>

#include "base/mapped_file.h"
#include "formats/read_options.h"
#include "graph/graph.h"

namespace rush::formats {

// The format is told by content. The graph refers to neither the file nor the bytes afterwards.
Graph read_model_file(const std::string& path, const ReadOptions& options = {});
Graph read_model(Bytes bytes, const ReadOptions& options = {});

}  // namespace rush::formats

#pragma once

#include <string>

#include "base/mapped_file.h"
#include "base/value.h"
#include "formats/read_options.h"
#include "graph/graph.h"

namespace rush::formats {

struct ModelFile {
  Graph graph;
  ValuePtr metadata;  // see rush_model_get_metadata
};

// The format is told by content. The result refers to the bytes only where the options allow.
// `file` and `path` are those that the bytes came from, if any.
ModelFile read_model(Bytes bytes, const ReadOptions& options = {}, const MappedFile* file = nullptr,
                     const std::string& path = "");

}  // namespace rush::formats

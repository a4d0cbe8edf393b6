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

// The format is told by content. The result refers to neither the file nor the bytes afterwards.
ModelFile read_model_file(const std::string& path, const ReadOptions& options = {});
ModelFile read_model(Bytes bytes, const ReadOptions& options = {});

}  // namespace rush::formats

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "formats/onnx/draft.h"
#include "tools/quantize/quantize.h"

namespace rush::tools {

// Where a model is to be written, without harm to the files that it came from.
class Destination {
 public:
  // Fails now, rather than after the work, if it cannot be.
  Destination(std::string path, const std::string& source,
              const formats::onnx::Names& weight_files);

  uint64_t source_bytes() const;
  // The weights go to a second file if that is asked for or needed. Returns the bytes of both.
  uint64_t write(const formats::onnx::Draft& draft, bool external_data,
                 const Progress& progress) const;

 private:
  void check_is_no_source(const std::string& path) const;

  std::string path_;
  std::vector<std::filesystem::path> sources_;
};

}  // namespace rush::tools

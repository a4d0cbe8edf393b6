#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mapped_file.h"
#include "formats/read_options.h"

namespace rush::formats::onnx {

struct Source {
  Bytes bytes;
  const MappedFile* file = nullptr;  // null for a model in memory
  std::string path;
  ReadOptions options;

  // See base/loan.h.
  std::shared_ptr<std::byte> lend(Bytes part) const;
};

// The files in which a model keeps its weights. None outside its folder is ever opened, or asked
// of the caller.
class WeightFiles {
 public:
  explicit WeightFiles(const Source& source) : source_(source) {}

  std::shared_ptr<std::byte> read(std::string_view location, uint64_t offset, size_t size,
                                  bool borrow);

 private:
  const MappedFile& open(const std::string& name);

  const Source& source_;
  std::map<std::string, MappedFile> files_;
};

}  // namespace rush::formats::onnx

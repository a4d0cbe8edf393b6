#include "formats/read_model.h"

#include "formats/identify.h"
#include "formats/onnx/import.h"

namespace rush::formats {

Graph read_model_file(const std::string& path, const ReadOptions& options) {
  const MappedFile file(path);
  refuse_other_files(file.bytes());
  return onnx::import_model(
      {.bytes = file.bytes(), .file = &file, .path = path, .options = options});
}

Graph read_model(Bytes bytes, const ReadOptions& options) {
  refuse_other_files(bytes);
  return onnx::import_model({.bytes = bytes, .options = options});
}

}  // namespace rush::formats

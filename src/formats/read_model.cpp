#include "formats/read_model.h"

#include "formats/identify.h"
#include "formats/onnx/import.h"
#include "formats/onnx/metadata.h"

namespace rush::formats {

ModelFile read_model_file(const std::string& path, const ReadOptions& options) {
  const MappedFile file(path);
  refuse_other_files(file.bytes());
  return {
      onnx::import_model({.bytes = file.bytes(), .file = &file, .path = path, .options = options}),
      onnx::read_metadata(file.bytes())};
}

ModelFile read_model(Bytes bytes, const ReadOptions& options) {
  refuse_other_files(bytes);
  return {onnx::import_model({.bytes = bytes, .options = options}), onnx::read_metadata(bytes)};
}

}  // namespace rush::formats

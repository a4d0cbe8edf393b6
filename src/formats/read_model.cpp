#include "formats/read_model.h"

#include "formats/identify.h"
#include "formats/onnx/import.h"
#include "formats/onnx/metadata.h"

namespace rush::formats {

ModelFile read_model(Bytes bytes, const ReadOptions& options, const MappedFile* file,
                     const std::string& path) {
  refuse_other_files(bytes);
  return {onnx::import_model({.bytes = bytes, .file = file, .path = path, .options = options}),
          onnx::read_metadata(bytes)};
}

}  // namespace rush::formats

#pragma once

#include <map>
#include <string>

#include "base/tensor.h"
#include "formats/onnx/proto.h"
#include "formats/read_options.h"

namespace rush::formats::onnx {

struct Source {
  Bytes bytes;
  const MappedFile* file = nullptr;  // null for a model in memory
  std::string path;
  ReadOptions options;
};

// Throws kUnsupported, with a phrase such as "type string", for one that Rushlight lacks.
DType dtype_from_onnx(int64_t data_type);

// Copies tensors out of a model, and out of the weight files beside it.
class TensorReader {
 public:
  explicit TensorReader(const Source& source) : source_(source) {}

  Tensor read(const TensorProto& proto);

 private:
  Tensor read_external(const TensorProto& proto, const TensorType& type);
  const MappedFile& open_beside(std::string_view location);

  const Source& source_;
  std::map<std::string, MappedFile, std::less<>> weight_files_;
};

}  // namespace rush::formats::onnx

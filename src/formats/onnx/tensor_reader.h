#pragma once

#include "base/tensor.h"
#include "formats/onnx/proto.h"
#include "formats/onnx/weight_files.h"
#include "graph/graph.h"

namespace rush::formats::onnx {

// These throw kUnsupported, with a phrase such as "of type complex", for what Rushlight lacks.
DType dtype_from_onnx(int64_t data_type);
ValueType type_from_onnx(const TypeProto& type);

// Copies tensors out of a model and its weight files. Sparse ones become dense, and packed
// elements get a byte each.
class TensorReader {
 public:
  explicit TensorReader(const Source& source) : source_(source), weight_files_(source) {}

  // Large float32 `weights` are borrowed instead, if the source allows.
  Tensor read(const TensorProto& proto, bool weights = false);

 private:
  Tensor read_listed(const TensorProto& proto, bool weights = false);
  std::shared_ptr<std::byte> read_bytes(const TensorProto& proto, const TensorType& type,
                                        bool borrow);

  const Source& source_;
  WeightFiles weight_files_;
};

}  // namespace rush::formats::onnx

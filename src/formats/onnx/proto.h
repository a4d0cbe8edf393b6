#pragma once

// The parts of ONNX's messages that matter for inference. All views point into the file's bytes.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/mapped_file.h"
#include "base/shape.h"

namespace rush::formats::onnx {

struct KeyValue {
  std::string_view key;
  std::string_view value;
};

struct TensorProto {
  std::string_view name;
  int64_t data_type = 0;
  Dims dims;
  // One of these holds the elements.
  std::string_view raw;
  std::vector<float> floats;
  std::vector<double> doubles;
  Dims ints;  // narrower integers and half-precision bit patterns too
  std::vector<KeyValue> external;
  bool is_external = false;
};

struct GraphProto;

struct AttributeProto {
  std::string_view name;
  // Writers may leave out a scalar that is zero, so a missing one is no fault.
  float real = 0;
  int64_t integer = 0;
  std::string_view text;
  std::vector<float> reals;
  Dims integers;
  std::unique_ptr<TensorProto> tensor;
  std::unique_ptr<GraphProto> graph;
  enum class Type : uint8_t {
    kUnstated,
    kFloat,
    kInt,
    kString,
    kTensor,
    kGraph,
    kFloats,
    kInts,
    kOther
  } type{};
};

struct NodeProto {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeProto> attributes;
  std::string_view stack_trace;  // of the Python that made it
};

struct ValueProto {
  struct Dimension {
    int64_t size = -1;
    std::string_view name;
  };

  std::string_view name;
  bool is_tensor = false;
  int64_t data_type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueProto> inputs;
  std::vector<ValueProto> outputs;
  bool has_sparse_initializers = false;
};

struct ModelProto {
  std::string_view producer;
  std::string_view producer_version;
  int64_t opset = 0;  // of the default domain
  GraphProto graph;
};

// Tells a cut-off or damaged model from bytes that never were one.
ModelProto parse_model(Bytes bytes);

inline bool is_default_domain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

}  // namespace rush::formats::onnx

#include "formats/onnx/proto.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/limits.h"

namespace rush::formats::onnx {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

// A field is known by its number together with its wire type, so one of the wrong type is skipped.
// The numbers are those of onnx.proto.
constexpr uint32_t varint(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::varint);
}
constexpr uint32_t fixed32(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::fixed32);
}
constexpr uint32_t fixed64(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::fixed64);
}
constexpr uint32_t sized(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::length_delimited);
}

std::string_view text_of(pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

// Repeated numbers come packed or one by one.
void append(pbf_reader& reader, Dims& values) {
  if (reader.wire_type() == pbf_wire_type::varint) return values.push_back(reader.get_int64());
  for (const int64_t value : reader.get_packed_int64()) values.push_back(value);
}

void append(pbf_reader& reader, std::vector<float>& values) {
  if (reader.wire_type() == pbf_wire_type::fixed32) return values.push_back(reader.get_float());
  for (const float value : reader.get_packed_float()) values.push_back(value);
}

void append(pbf_reader& reader, std::vector<double>& values) {
  if (reader.wire_type() == pbf_wire_type::fixed64) return values.push_back(reader.get_double());
  for (const double value : reader.get_packed_double()) values.push_back(value);
}

KeyValue parse_key_value(pbf_reader reader) {
  KeyValue entry;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1):
        entry.key = text_of(reader);
        break;
      case sized(2):
        entry.value = text_of(reader);
        break;
      default:
        reader.skip();
    }
  }
  return entry;
}

TensorProto parse_tensor(pbf_reader reader) {
  TensorProto tensor;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case varint(1):
      case sized(1):
        append(reader, tensor.dims);
        break;
      case varint(2):
        tensor.data_type = reader.get_int64();
        break;
      case fixed32(4):
      case sized(4):
        append(reader, tensor.floats);
        break;
      case varint(5):
      case sized(5):
      case varint(7):
      case sized(7):
      case varint(11):
      case sized(11):
        append(reader, tensor.ints);
        break;
      case sized(8):
        tensor.name = text_of(reader);
        break;
      case sized(9):
        tensor.raw = text_of(reader);
        break;
      case fixed64(10):
      case sized(10):
        append(reader, tensor.doubles);
        break;
      case sized(13):
        tensor.external.push_back(parse_key_value(reader.get_message()));
        break;
      case varint(14):
        tensor.is_external = reader.get_int64() == 1;
        break;
      default:
        reader.skip();
    }
  }
  return tensor;
}

ValueProto::Dimension parse_dimension(pbf_reader reader) {
  ValueProto::Dimension dimension;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case varint(1):
        dimension.size = reader.get_int64();
        break;
      case sized(2):
        dimension.name = text_of(reader);
        break;
      default:
        reader.skip();
    }
  }
  return dimension;
}

void parse_tensor_type(pbf_reader reader, ValueProto& value) {
  value.is_tensor = true;
  while (reader.next()) {
    if (reader.tag_and_type() == varint(1)) {
      value.data_type = reader.get_int64();
    } else if (reader.tag_and_type() == sized(2)) {
      auto& dimensions = value.shape.emplace();
      for (pbf_reader shape = reader.get_message();
           shape.next(1, pbf_wire_type::length_delimited);) {
        dimensions.push_back(parse_dimension(shape.get_message()));
      }
    } else {
      reader.skip();
    }
  }
}

ValueProto parse_value(pbf_reader reader) {
  ValueProto value;
  while (reader.next()) {
    if (reader.tag_and_type() == sized(1)) {
      value.name = text_of(reader);
    } else if (reader.tag_and_type() == sized(2)) {
      pbf_reader type = reader.get_message();
      if (type.next(1, pbf_wire_type::length_delimited))
        parse_tensor_type(type.get_message(), value);
    } else {
      reader.skip();
    }
  }
  return value;
}

GraphProto parse_graph(pbf_reader reader, int depth);

AttributeProto parse_attribute(pbf_reader reader, int depth) {
  using Type = AttributeProto::Type;
  AttributeProto attribute;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1):
        attribute.name = text_of(reader);
        break;
      case fixed32(2):
        attribute.real = reader.get_float();
        break;
      case varint(3):
        attribute.integer = reader.get_int64();
        break;
      case sized(4):
        attribute.text = text_of(reader);
        break;
      case sized(5):
        attribute.tensor = std::make_unique<TensorProto>(parse_tensor(reader.get_message()));
        break;
      case sized(6):
        attribute.graph =
            std::make_unique<GraphProto>(parse_graph(reader.get_message(), depth + 1));
        break;
      case fixed32(7):
      case sized(7):
        append(reader, attribute.reals);
        break;
      case varint(8):
      case sized(8):
        append(reader, attribute.integers);
        break;
      case varint(20):
        attribute.type =
            static_cast<Type>(std::min(reader.get_uint64(), static_cast<uint64_t>(Type::kOther)));
        break;
      default:
        reader.skip();
    }
  }
  return attribute;
}

NodeProto parse_node(pbf_reader reader, int depth) {
  NodeProto node;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1):
        node.inputs.push_back(text_of(reader));
        break;
      case sized(2):
        node.outputs.push_back(text_of(reader));
        break;
      case sized(3):
        node.name = text_of(reader);
        break;
      case sized(4):
        node.op_type = text_of(reader);
        break;
      case sized(5):
        node.attributes.push_back(parse_attribute(reader.get_message(), depth));
        break;
      case sized(7):
        node.domain = text_of(reader);
        break;
      case sized(9):
        if (const KeyValue entry = parse_key_value(reader.get_message());
            entry.key == "pkg.torch.onnx.stack_trace") {
          node.stack_trace = entry.value;
        }
        break;
      default:
        reader.skip();
    }
  }
  return node;
}

GraphProto parse_graph(pbf_reader reader, int depth) {
  if (depth > limits::kSubgraphDepth) {
    fail(ErrorKind::kLimit, "its subgraphs nest past the limit of {}.", limits::kSubgraphDepth);
  }
  GraphProto graph;
  while (reader.next()) {
    graph.has_sparse_initializers |= reader.tag_and_type() == sized(15);
    switch (reader.tag_and_type()) {
      case sized(1):
        graph.nodes.push_back(parse_node(reader.get_message(), depth));
        break;
      case sized(5):
        graph.initializers.push_back(parse_tensor(reader.get_message()));
        break;
      case sized(11):
        graph.inputs.push_back(parse_value(reader.get_message()));
        break;
      case sized(12):
        graph.outputs.push_back(parse_value(reader.get_message()));
        break;
      default:
        reader.skip();
    }
  }
  return graph;
}

void parse_opset(pbf_reader reader, ModelProto& model) {
  std::string_view domain;
  int64_t version = 0;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1):
        domain = text_of(reader);
        break;
      case varint(2):
        version = reader.get_int64();
        break;
      default:
        reader.skip();
    }
  }
  if (is_default_domain(domain)) model.opset = version;
}

// The top level, with the graph left unread.
struct Outline {
  ModelProto model;
  std::string_view graph;
  bool has_opsets = false;
};

Outline parse_outline(pbf_reader reader) {
  Outline outline;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(2):
        outline.model.producer = text_of(reader);
        break;
      case sized(3):
        outline.model.producer_version = text_of(reader);
        break;
      case sized(7):
        outline.graph = text_of(reader);
        break;
      case sized(8):
        parse_opset(reader.get_message(), outline.model);
        outline.has_opsets = true;
        break;
      default:
        reader.skip();
    }
  }
  return outline;
}

// Every writer begins with the IR version, a small number.
bool begins_like_a_model(Bytes bytes) {
  constexpr std::byte kNewestPlausible{63};
  return bytes[0] == std::byte{varint(1)} && (bytes.size() == 1 || bytes[1] <= kNewestPlausible);
}

[[noreturn]] void refuse(Bytes bytes, bool cut_off) {
  if (!begins_like_a_model(bytes)) {
    fail(ErrorKind::kNotAModel,
         "this is not an ONNX model. Check the path, or export the model with torch.onnx.export.");
  }
  if (cut_off) {
    fail(ErrorKind::kDamaged,
         "the file is cut off after {} bytes. Its download or copy did not finish: get it again.",
         bytes.size());
  }
  fail(ErrorKind::kDamaged,
       "the file is damaged: its ONNX encoding is broken. Download or export it again, and copy it "
       "as binary, not as text.");
}

}  // namespace

ModelProto parse_model(Bytes bytes) {
  bool outlined = false;
  try {
    Outline outline = parse_outline({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    outlined = true;
    if (outline.graph.empty() || !outline.has_opsets) refuse(bytes, /*cut_off=*/true);
    outline.model.graph = parse_graph({outline.graph.data(), outline.graph.size()}, 0);
    return std::move(outline.model);
  } catch (const protozero::end_of_buffer_exception&) {
    refuse(bytes, /*cut_off=*/!outlined);
  } catch (const protozero::exception&) {
    refuse(bytes, /*cut_off=*/false);
  }
}

}  // namespace rush::formats::onnx

#pragma once

#include "formats/name_map.h"
#include "formats/onnx/proto.h"

namespace rush::formats::onnx {

// Tells the values that serve only as the weights of convolutions, products and look-ups, directly
// or transposed. Nothing but packing reads their elements.
class LayerWeights {
 public:
  // Its nodes must be sorted.
  explicit LayerWeights(const GraphProto& graph);

  bool has(std::string_view name) { return other_uses_.find(name) == nullptr; }

 private:
  void note_uses(const GraphProto& graph, bool nested);

  NameMap<bool> other_uses_;
};

}  // namespace rush::formats::onnx

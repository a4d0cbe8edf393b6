#pragma once

// The tensors of a pickle, whose elements are other entries of its archive.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/torch/archive.h"
#include "formats/torch/pickle_nodes.h"
#include "formats/torch/record/tensor_object.h"
#include "formats/torch/scalar_type.h"

namespace rush::torch {

// Of a global such as torch.float32 or torch.FloatStorage; see scalar_type.
std::optional<int64_t> scalar_type_of_global(std::string_view name);
// Throws kUnsupported, with what to do, if the global stands for a kind of tensor that we lack.
void refuse_other_tensors(std::string_view global);

class PickledTensors {
 public:
  PickledTensors(const Archive& archive, std::string_view folder)
      : archive_(archive), folder_(folder) {}

  // Whether `function` is one of those that make a tensor of a storage.
  static bool is_rebuilder(std::string_view function);
  // What it would give for these arguments.
  IValue rebuild(std::string_view function, const PickleNode& arguments);
  // The codes of a quantised tensor, from the same arguments; see pickle_quantized.h.
  TensorRef rebuild_codes(const PickleNode& arguments, QuantizedType type);
  // Of the storage that those arguments begin with.
  static QuantizedType quantized_storage_type(const PickleNode& arguments);

 private:
  TensorRef view(const PickleNode& arguments, DType dtype, Geometry geometry);
  std::shared_ptr<Storage> storage(std::string_view key, DType dtype);

  const Archive& archive_;
  std::string folder_;
  std::map<std::string, std::shared_ptr<Storage>, std::less<>> storages_;
};

}  // namespace rush::torch

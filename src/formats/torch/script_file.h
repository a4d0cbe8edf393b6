#pragma once

// What torch.jit.save and _save_for_lite_interpreter write. The latter's bytecode is a translation
// of the source beside it, and is not read.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/value.h"
#include "formats/torch/archive.h"
#include "formats/torch/value.h"

namespace rush::torch {

struct ScriptFile {
  struct Source {
    std::string module;  // "__torch__.torch.nn.modules.conv"
    std::string text;
    std::function<std::string(size_t offset)> original_line;
  };

  int64_t version = 0;
  bool for_lite_interpreter = false;
  std::vector<Source> sources;
  // As they were pickled, and with each object's path set.
  ObjectRef module;
  IValue constants;
  // Every object that they reach, once.
  std::vector<ObjectRef> objects;
  uint64_t parameter_count = 0;
  // The arguments that "forward" was traced with, if they were kept. Any but a tensor has no dtype.
  std::vector<TensorType> example_inputs;
  Dict extra_files;
};

bool is_script_file(const Archive& archive);
// The result does not refer to the archive.
ScriptFile read_script_file(const Archive& archive);

}  // namespace rush::torch

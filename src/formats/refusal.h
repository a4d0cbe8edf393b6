#pragma once

#include <string_view>

#include "base/error.h"

namespace rush::formats {

// What is said of a file that is no model of ours.
struct Refusal {
  ErrorKind kind;
  std::string_view message;
  // If not empty, the lines of Python that make `model`; how to export it is shown after them.
  std::string_view python = {};
};

[[noreturn]] inline void refuse(const Refusal& refusal) {
  if (refusal.python.empty()) fail(refusal.kind, "{}", refusal.message);
  fail(refusal.kind, "{}\n{}\n    rushlight.export(model, example_inputs, \"model.pt2\")",
       refusal.message, refusal.python);
}

inline constexpr std::string_view kOriginalModule = "    model = ...  # the torch.nn.Module";

inline constexpr Refusal kCompressedArchive = {
    ErrorKind::kNotAModel,
    "this is a compressed archive, not a model. Unpack it, and load the model's file in it."};

inline constexpr Refusal kCoreMl = {
    ErrorKind::kUnsupported,
    "this is a Core ML model, which is not supported. Export the model that it was converted "
    "from, to ONNX or from PyTorch:",
    kOriginalModule};

}  // namespace rush::formats

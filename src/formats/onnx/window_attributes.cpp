#include "formats/onnx/window_attributes.h"

namespace rush::formats::onnx {

using ops::Window;

Window window_of(NodeContext& node) {
  Window window{.strides = node.integers("strides"),
                .dilations = node.integers("dilations"),
                .pads = node.integers("pads")};
  window.padding =
      node.choose<Window::Padding>("auto_pad", {{"NOTSET", Window::Padding::kExplicit},
                                                {"", Window::Padding::kExplicit},
                                                {"VALID", Window::Padding::kExplicit},
                                                {"SAME_UPPER", Window::Padding::kSameUpper},
                                                {"SAME_LOWER", Window::Padding::kSameLower}});
  if (node.text("auto_pad", "") == "VALID") window.pads.clear();
  return window;
}

}  // namespace rush::formats::onnx

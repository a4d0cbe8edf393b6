#pragma once

#include <string>
#include <string_view>

namespace rush::torch::exported {

// `model.py, line 12: y = self.conv(x)`, printable: the innermost frame of a Python traceback that
// is not within PyTorch, if there is one. Empty if there are no frames.
std::string source_line(std::string_view trace);

}  // namespace rush::torch::exported

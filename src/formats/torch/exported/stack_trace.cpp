#include "formats/torch/exported/stack_trace.h"

#include <algorithm>
#include <optional>

#include "base/error.h"

namespace rush::torch::exported {
namespace {

struct TraceFrame {
  std::string_view path;
  std::string_view number;
  std::string_view code;
};

// Without its indentation.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(std::min(line.find_first_not_of(' '), line.size()));
}

// `File "/home/model.py", line 12, in forward`
std::optional<TraceFrame> read_heading(std::string_view line) {
  constexpr std::string_view kBefore = "File \"";
  constexpr std::string_view kBetween = "\", line ";
  if (!line.starts_with(kBefore)) return std::nullopt;
  line.remove_prefix(kBefore.size());
  const size_t path_end = line.rfind(kBetween);
  if (path_end == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(path_end + kBetween.size());
  return TraceFrame{line.substr(0, path_end), rest.substr(0, rest.find(','))};
}

bool is_pytorchs_own(std::string_view path) {
  constexpr std::string_view kMarks[] = {"-packages/torch/", "-packages\\torch\\", "/torch/nn/",
                                         "<eval_with_key>"};
  return std::ranges::any_of(
      kMarks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

}  // namespace

std::string source_line(std::string_view trace) {
  std::optional<TraceFrame> best;
  while (!trace.empty()) {
    std::optional<TraceFrame> frame = read_heading(take_line(trace));
    if (!frame) continue;
    std::string_view following = trace;
    if (const std::string_view code = take_line(following); !read_heading(code)) frame->code = code;
    if (!best || !is_pytorchs_own(frame->path) || is_pytorchs_own(best->path)) best = frame;
  }
  if (!best) return "";
  const std::string_view file = best->path.substr(best->path.find_last_of("/\\") + 1);
  return fmt::format("{}, line {}{}{}", printable(file), printable(best->number),
                     best->code.empty() ? "" : ": ", printable(best->code));
}

}  // namespace rush::torch::exported

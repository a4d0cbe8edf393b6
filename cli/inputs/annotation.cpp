#include "inputs/annotation.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "common/text.h"

namespace rushlight::cli {
namespace {

constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, Annotation::Kind>>({
    {"Tensor", Annotation::kTensor},
    {"bool", Annotation::kBool},
    {"int", Annotation::kInt},
    {"float", Annotation::kFloat},
    {"str", Annotation::kString},
    {"List", Annotation::kList},
    {"Tuple", Annotation::kTuple},
    {"Dict", Annotation::kDict},
});

// Takes one type off the front of `text`.
Annotation take_annotation(std::string_view& text, int depth) {
  const size_t end = std::min(text.find_first_of("[],"), text.size());
  const std::string_view name = trim(text.substr(0, end));
  text.remove_prefix(end);
  Annotation result;
  if (depth > kDeepestInput) text = {};
  if (text.starts_with('[')) {
    while (text.starts_with('[') || text.starts_with(',')) {
      text.remove_prefix(1);
      result.parts.push_back(take_annotation(text, depth + 1));
    }
    if (!text.empty()) text.remove_prefix(1);
  }
  if (name == "Optional" && result.parts.size() == 1) {
    result.parts[0].optional = true;
    return std::move(result.parts[0]);
  }
  for (const auto& [known, kind] : kTypeNames) {
    if (name == known) result.kind = kind;
  }
  return result;
}

const Annotation& part_or_any(const Annotation& whole, size_t index) {
  static const Annotation kOpen;
  return whole.is_container() && index < whole.parts.size() ? whole.parts[index] : kOpen;
}

}  // namespace

const Annotation& Annotation::key() const { return part_or_any(*this, 0); }

const Annotation& Annotation::item(size_t index) const {
  if (kind == kTuple) return part_or_any(*this, index);
  return part_or_any(*this, kind == kDict ? 1 : 0);
}

Annotation annotation_of(const Signature& input) {
  std::string_view text = input.type;
  if (text.empty()) text = input.sequence ? "List[Tensor]" : "Tensor";
  Annotation result = take_annotation(text, 0);
  result.optional = result.optional || input.optional;
  return result;
}

}  // namespace rushlight::cli

#include "formats/unsupported_list.h"

#include "base/error.h"

namespace rush::formats {

void UnsupportedList::add(const std::string& what, const std::string& where) {
  Uses& uses = uses_[what];
  if (uses.count++ == 0) uses.first = where;
}

void UnsupportedList::throw_if_any() const {
  if (uses_.empty()) return;
  std::string lines;
  for (const auto& [what, uses] : uses_) {
    lines += uses.count == 1
                 ? fmt::format("  {}: at {}\n", what, uses.first)
                 : fmt::format("  {}: {} times, first at {}\n", what, uses.count, uses.first);
  }
  fail(ErrorKind::kUnsupported,
       "the model uses operators or types that are not supported:\n{}"
       "Replace these in the model, or move them into the code around it, and export it again. "
       "The manual's page on operators lists what is supported.",
       lines);
}

}  // namespace rush::formats

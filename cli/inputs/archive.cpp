#include "inputs/archive.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace rushlight::cli {
namespace {

void gather_sequence(std::vector<NamedValue>& entries, const std::string& name) {
  std::vector<Value> items;
  const auto next = [&] {
    return std::ranges::find(entries, fmt::format("{}.{}", name, items.size()), &NamedValue::name);
  };
  for (auto item = next(); item != entries.end(); item = next()) {
    items.push_back(std::move(item->value));
    entries.erase(item);
  }
  if (!items.empty()) entries.push_back({name, Value::list(items)});
}

}  // namespace

std::vector<NamedValue> archive_entries(const Value& arrays, std::span<const Signature> ports) {
  std::vector<NamedValue> entries(arrays.item_count());
  for (size_t index = 0; index < entries.size(); ++index) {
    const Value key = arrays.key(index);
    entries[index] = {std::string(key.as_string()), arrays.item(index)};
  }
  for (const Signature& port : ports) {
    if (port.sequence) gather_sequence(entries, port.name);
  }
  return entries;
}

}  // namespace rushlight::cli

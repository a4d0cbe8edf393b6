#include "inputs/literals.h"

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "common/failure.h"
#include "common/files.h"
#include "inputs/archive.h"

namespace rushlight::cli {
namespace {

using Literal = nlohmann::ordered_json;

Value from_text(const std::string& text, const Annotation& wanted, const ReadTensor& read) {
  const bool is_file =
      wanted.kind == Annotation::kAny ? file_exists(text) : wanted.kind != Annotation::kString;
  return is_file ? from_array(read(text), wanted) : Value::from_string(text);
}

Value from_literal(const Literal& literal, const Annotation& wanted, const ReadTensor& read) {
  if (literal.is_null()) return Value::none();
  if (literal.is_boolean()) return Value::from_bool(literal.get<bool>());
  if (literal.is_string()) return from_text(literal.get<std::string>(), wanted, read);
  if (literal.is_number()) {
    const bool huge = literal.is_number_unsigned() && literal.get<uint64_t>() > INT64_MAX;
    const bool real = literal.is_number_float() || huge || wanted.kind == Annotation::kFloat;
    return real ? Value::from_float(literal.get<double>())
                : Value::from_int(literal.get<int64_t>());
  }
  if (literal.is_object()) {
    std::vector<std::pair<Value, Value>> entries;
    for (const auto& [key, item] : literal.items())
      entries.emplace_back(dict_key(key, wanted.key()), from_literal(item, wanted.item(0), read));
    return Value::dict(entries);
  }
  std::vector<Value> items;
  for (const Literal& item : literal)
    items.push_back(from_literal(item, wanted.item(items.size()), read));
  return wanted.kind == Annotation::kTuple ? Value::tuple(items) : Value::list(items);
}

}  // namespace

std::optional<Value> parse_literal(const std::string& text, const Annotation& wanted,
                                   const ReadTensor& read) {
  const bool none = text == "None" || text == "null";
  if (wanted.kind == Annotation::kString && !(none && wanted.optional))
    return Value::from_string(text);
  if (none) return Value::none();
  if (text == "True" || text == "False") return Value::from_bool(text == "True");
  const auto limit_depth = [](int depth, Literal::parse_event_t /*event*/, Literal& /*parsed*/) {
    if (depth > kDeepestInput)
      fail("a literal nests more than {} deep. Flatten it.", kDeepestInput);
    return true;
  };
  const Literal literal = Literal::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (literal.is_discarded()) return std::nullopt;
  return from_literal(literal, wanted, read);
}

}  // namespace rushlight::cli

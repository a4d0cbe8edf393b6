#include "inputs/archive.h"

#include <algorithm>
#include <utility>

#include "common/failure.h"
#include "common/text.h"
#include "option_values.h"

namespace rushlight::cli {
namespace {

std::vector<Value> numbers_in(const Value& array, const Annotation& wanted) {
  std::vector<Value> numbers;
  if (is_floating(array.dtype()) || wanted.kind == Annotation::kFloat) {
    const Value reals = array.converted(RUSH_FLOAT64);
    for (const double real : reals.elements<double>()) numbers.push_back(Value::from_float(real));
    return numbers;
  }
  const Value wholes = array.converted(RUSH_INT64);
  const bool flags = array.dtype() == RUSH_BOOL;
  for (const int64_t whole : wholes.elements<int64_t>())
    numbers.push_back(flags ? Value::from_bool(whole != 0) : Value::from_int(whole));
  return numbers;
}

Value sequence_of(const std::vector<Value>& items, const Annotation& wanted) {
  return wanted.kind == Annotation::kList ? Value::list(items) : Value::tuple(items);
}

// The arrays whose names go on from one item's, with the rest of those names.
struct Branch {
  std::string label;
  std::vector<NamedValue> arrays;
};

std::vector<Branch> branches_of(std::span<const NamedValue> arrays, const Annotation& wanted) {
  // A key may hold dots, which is plain only where nothing can follow it.
  const Annotation& item = wanted.item(0);
  const bool whole =
      wanted.kind == Annotation::kDict && item.kind != Annotation::kAny && !item.is_container();
  std::vector<Branch> branches;
  for (const auto& [name, array] : arrays) {
    const size_t dot = whole ? name.size() : std::min(name.find('.', 1), name.size());
    const std::string label = name.substr(std::min<size_t>(dot, 1), dot - 1);
    auto branch = std::ranges::find(branches, label, &Branch::label);
    if (branch == branches.end()) branch = branches.insert(branch, {label, {}});
    branch->arrays.push_back({name.substr(dot), array});
  }
  return branches;
}

// Each of the arrays' names is what follows `name`: nothing, or a dot and more.
Value assemble(const std::string& name, std::span<const NamedValue> arrays,
               const Annotation& wanted, int depth) {
  if (arrays.size() == 1 && arrays[0].name.empty()) return from_array(arrays[0].value, wanted);
  if (depth > kDeepestInput)
    fail("array {} nests more than {} deep. Flatten it.", quote(name), kDeepestInput);
  const std::vector<Branch> branches = branches_of(arrays, wanted);
  const auto item = [&](const Branch& branch, size_t index) {
    return assemble(name + '.' + branch.label, branch.arrays, wanted.item(index), depth + 1);
  };
  if (wanted.kind == Annotation::kDict ||
      (wanted.kind == Annotation::kAny && !parse_integer(branches[0].label))) {
    std::vector<std::pair<Value, Value>> entries;
    entries.reserve(branches.size());
    for (const Branch& branch : branches)
      entries.emplace_back(dict_key(branch.label, wanted.key()), item(branch, 0));
    return Value::dict(entries);
  }
  std::vector<Value> items(branches.size());
  for (size_t index = 0; index < items.size(); ++index) {
    const auto branch = std::ranges::find(branches, std::to_string(index), &Branch::label);
    if (branch == branches.end()) {
      fail("the arrays of {} lack {}. Number them from 0, with no gaps.", quote(name),
           quote(fmt::format("{}.{}", name, index)));
    }
    items[index] = item(*branch, index);
  }
  return sequence_of(items, wanted);
}

// NumPy's files cannot hold the narrow types, and TorchScript does not declare them, so an array's
// name may ask for one, as "x:bfloat16" does.
NamedValue with_named_type(const std::string& name, const Value& array) {
  const size_t colon = name.rfind(':');
  if (colon == std::string::npos) return {name, array};
  const rush_dtype dtype = dtype_named(name.substr(colon + 1));
  if (storable_type(dtype) == dtype) return {name, array};
  return {name.substr(0, colon), array.converted(dtype)};
}

// Puts one entry in the place of those that make up the port's value.
void gather_port(std::vector<NamedValue>& entries, const Signature& port,
                 std::span<const Signature> ports) {
  const auto is_part = [&](const NamedValue& entry) {
    return entry.name.starts_with(port.name + '.') &&
           std::ranges::find(ports, entry.name, &Signature::name) == ports.end();
  };
  std::vector<NamedValue> parts;
  for (const NamedValue& entry : entries) {
    if (is_part(entry)) parts.push_back({entry.name.substr(port.name.size()), entry.value});
  }
  if (parts.empty()) return;
  std::erase_if(entries, is_part);
  entries.push_back({port.name, assemble(port.name, parts, annotation_of(port), 0)});
}

}  // namespace

std::vector<NamedValue> archive_entries(const Value& arrays, std::span<const Signature> ports) {
  std::vector<NamedValue> entries(arrays.item_count());
  for (size_t index = 0; index < entries.size(); ++index) {
    const Value key = arrays.key(index);
    entries[index] = with_named_type(std::string(key.as_string()), arrays.item(index));
  }
  for (const Signature& port : ports) {
    if (port.sequence || !port.type.empty()) gather_port(entries, port, ports);
  }
  return entries;
}

Value from_array(const Value& array, const Annotation& wanted) {
  const size_t count = array.element_count();
  const size_t rank = array.shape().size();
  if (array.dtype() == RUSH_STRING) {
    if (count == 0 && (wanted.optional || wanted.kind == Annotation::kAny)) return Value::none();
    if (count == 1 && (wanted.kind == Annotation::kString || wanted.kind == Annotation::kAny))
      return Value::from_string(array.as_strings()[0]);
  } else if (wanted.is_number() && count == 1) {
    return numbers_in(array, wanted)[0];
  } else if (wanted.is_container() && rank == 1 && (count == 0 || wanted.item(0).is_number())) {
    if (wanted.kind == Annotation::kDict) return count == 0 ? Value::dict({}) : array;
    return sequence_of(numbers_in(array, wanted.item(0)), wanted);
  }
  return wanted.kind == Annotation::kList ? Value::list({from_array(array, wanted.item(0))})
                                          : array;
}

Value dict_key(std::string_view text, const Annotation& wanted) {
  if (wanted.kind == Annotation::kBool) return Value::from_bool(lowercase(text) == "true");
  if (const auto whole = parse_integer(text); whole && wanted.kind == Annotation::kInt)
    return Value::from_int(*whole);
  if (const auto real = parse_number(text); real && wanted.kind == Annotation::kFloat)
    return Value::from_float(*real);
  return Value::from_string(text);
}

}  // namespace rushlight::cli

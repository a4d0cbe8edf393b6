#include "inputs/from_files.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/failure.h"
#include "common/file_kind.h"
#include "common/files.h"
#include "common/text.h"
#include "inputs/archive.h"
#include "inputs/picture_input.h"
#include "picture/codec.h"

namespace rushlight::cli {
namespace {

constexpr size_t kLargestPictureFile = 1'000'000'000;

struct Argument {
  std::optional<std::string> name;
  std::string path;
  std::string text;
};

// Paths and names may both hold "=": an existing file wins, and then a name that the model has.
Argument parse_argument(const std::string& text, Feed& feed) {
  const size_t first = text.find('=');
  if (first == std::string::npos || file_exists(text)) return {std::nullopt, text, text};
  size_t equals = first;
  while (equals != std::string::npos && feed.find(text.substr(0, equals)) == nullptr) {
    equals = text.find('=', equals + 1);
  }
  if (equals == std::string::npos) {
    if (!file_exists(text.substr(first + 1)) && text.find_first_of("/\\") < first) {
      return {std::nullopt, text, text};
    }
    equals = first;
  }
  return {text.substr(0, equals), text.substr(equals + 1), text};
}

Input& claim(Feed& feed, const Argument& argument) {
  return argument.name ? feed.claim(*argument.name, argument.text) : feed.claim_next(argument.text);
}

// NumPy's files cannot hold the narrow types, so those come from wider ones.
Value narrowed(const Value& tensor, rush_dtype dtype) {
  const bool stands_in = storable_type(dtype) != dtype && storable_type(dtype) == tensor.dtype();
  return stands_in ? tensor.converted(dtype) : tensor;
}

// A lone tensor is a sequence of one.
void give(Input& input, const Value& value, const std::string& account) {
  std::vector<Value> tensors;
  for (const NamedTensor& item : tensors_of("", value)) {
    tensors.push_back(narrowed(item.tensor, input.declared.dtype));
  }
  const bool lone = value.kind() == RUSH_VALUE_TENSOR && !input.declared.sequence;
  input.value = lone ? tensors.front() : Value::list(tensors);
  note(fmt::format("{} -> {} {}", account, quote(input.declared.name),
                   format_type(signature_of("", input.value))));
}

// Arrays go to the inputs of their names. Failing any, one array is as good as a .npy file, and
// those that numpy.savez named itself go in order.
void feed_archive(Feed& feed, const Argument& argument, const Value& arrays) {
  std::vector<Signature> ports(feed.inputs.size());
  std::ranges::transform(feed.inputs, ports.begin(), &Input::declared);
  const std::vector<NamedValue> entries = archive_entries(arrays, ports);
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &NamedValue::name);
  const auto is_wanted = [&](const std::string& name) {
    return argument.name ? name == *argument.name : feed.find(name) != nullptr;
  };
  const bool by_name = std::ranges::any_of(names, is_wanted);
  const bool in_order =
      names.size() == 1 || (!argument.name && !names.empty() && names[0] == "arr_0");
  if (!by_name && !in_order) {
    std::ranges::transform(names, names.begin(), quote);
    fail(
        "{}: it holds the arrays [{}], but the model's inputs are [{}]. Save each array under its "
        "input's name.",
        printable(argument.text), join(names), feed.names());
  }
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string source =
        fmt::format("{}: array {}", printable(argument.path), quote(names[index]));
    if (!by_name) {
      give(claim(feed, argument), entries[index].value, source);
    } else if (is_wanted(names[index])) {
      give(feed.claim(names[index], argument.text), entries[index].value, source);
    } else {
      note(source + " is not used");
    }
  }
}

void feed_arrays(Feed& feed, const Argument& argument) {
  if (!is_regular_file(argument.path)) {
    fail("{}: arrays cannot be read from a pipe. Save them to a file first.",
         printable(argument.path));
  }
  const Value arrays = Value::load(argument.path);
  if (arrays.kind() == RUSH_VALUE_DICT) {
    feed_archive(feed, argument, arrays);
  } else {
    give(claim(feed, argument), arrays, printable(argument.path));
  }
}

void feed_file(Feed& feed, const Argument& argument, const PictureOptions& options) {
  if (argument.name) claim(feed, argument);  // a wrong name matters more than what the file holds
  InputFile file(argument.path);
  feed.files.push_back(argument.path);
  const FileKind kind = file_kind(file.head());
  if (kind == FileKind::kOther) {
    fail("{}: {}", printable(argument.path), explain_unusable_input(file.head()));
  }
  if (kind == FileKind::kArrays) return feed_arrays(feed, argument);

  Input& input = claim(feed, argument);
  const FittedPicture fitted = fit_picture(
      decode_picture(file.read_all(kLargestPictureFile), argument.path), input.declared, options);
  feed.has_picture = true;
  feed.channels_last = fitted.channels_last;
  give(input, fitted.tensor, fmt::format("{}: {}", printable(argument.path), fitted.account));
}

}  // namespace

void feed_files(Feed& feed, const Options& options) {
  std::vector<Argument> arguments;
  arguments.reserve(options.inputs.size());
  for (const std::string& text : options.inputs) arguments.push_back(parse_argument(text, feed));
  // Those with names go first, so that the rest take the inputs left over.
  for (const bool named : {true, false}) {
    for (const Argument& argument : arguments) {
      if (argument.name.has_value() == named) feed_file(feed, argument, options.picture);
    }
  }
}

}  // namespace rushlight::cli

#include "results/output_file.h"

#include <numeric>
#include <utility>

#include "common/failure.h"
#include "common/files.h"
#include "common/text.h"
#include "picture/codec.h"

namespace rushlight::cli {
namespace {

std::string describe(const Signature& output) {
  return fmt::format("{} {}", quote(output.name), format_type(output));
}

size_t first_picture(std::span<const Signature> outputs) {
  std::vector<std::string> described;
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index].dtype != RUSH_STRING && is_picture_shaped(outputs[index].shape))
      return index;
    described.push_back(describe(outputs[index]));
  }
  fail("output {} is not a picture. Write a .npy or .npz file, or rank scores with --labels.",
       join(described, " or "));
}

WrittenFile write_picture(const std::string& path, const NamedTensor& output,
                          const RenderOptions& options) {
  const Rendering rendering = render(output.tensor, options);
  const Picture& picture = rendering.picture;
  const bool png = output_format(path) == OutputFormat::kPng;
  write_file(path, png ? encode_png(picture) : encode_jpeg(picture));
  for (const std::string& warning : rendering.warnings) {
    warn(fmt::format("{}: {}", printable(path), warning));
  }
  return {path,
          {output.name},
          rendering.range,
          fmt::format("{}x{} picture of {}; {}", picture.width, picture.height, quote(output.name),
                      rendering.account)};
}

WrittenFile write_arrays(const std::string& path, std::span<const NamedTensor> outputs) {
  std::vector<std::pair<Value, Value>> entries;
  std::vector<std::string> names;
  std::vector<std::string> described;
  for (const auto& [name, tensor] : outputs) {
    const rush_dtype stored = storable_type(tensor.dtype());
    const bool as_it_is = stored == tensor.dtype();
    entries.emplace_back(Value::from_string(name), as_it_is ? tensor : tensor.converted(stored));
    names.push_back(name);
    described.push_back(describe(signature_of(name, tensor)));
    if (!as_it_is) described.back() += fmt::format(" as {}", rush_dtype_name(stored));
  }
  const bool single = output_format(path) == OutputFormat::kNpy;
  (single ? entries.front().second : Value::dict(entries)).save(path);
  return {path, names, std::nullopt, join(described)};
}

}  // namespace

OutputFormat output_format(const std::string& path) {
  const std::string extension = file_extension(path);
  if (extension == ".npy") return OutputFormat::kNpy;
  if (extension == ".npz") return OutputFormat::kNpz;
  if (extension == ".png") return OutputFormat::kPng;
  if (extension == ".jpg" || extension == ".jpeg") return OutputFormat::kJpeg;
  fail<UsageError>(
      "-o {}: the name does not say what to write. End it in .png, .jpg, .npy or .npz.",
      printable(path));
}

std::vector<size_t> outputs_to_write(OutputFormat format, std::span<const Signature> outputs) {
  if (outputs.empty()) fail("the model gives no tensors. Leave out -o.");
  if (format == OutputFormat::kNpz) {
    std::vector<size_t> all(outputs.size());
    std::iota(all.begin(), all.end(), size_t{0});
    return all;
  }
  const size_t chosen = format == OutputFormat::kNpy ? 0 : first_picture(outputs);
  if (outputs.size() > 1) {
    note(fmt::format(
        "writing only {} of the {} outputs: choose with --select, or write all to a .npz file",
        quote(outputs[chosen].name), outputs.size()));
  }
  return {chosen};
}

WrittenFile write_outputs(const std::string& path, std::span<const NamedTensor> outputs,
                          const RenderOptions& options) {
  const OutputFormat format = output_format(path);
  const bool arrays = format == OutputFormat::kNpy || format == OutputFormat::kNpz;
  return arrays ? write_arrays(path, outputs) : write_picture(path, outputs.front(), options);
}

}  // namespace rushlight::cli

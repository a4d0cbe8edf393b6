#include "formats/identify.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

#include "base/error.h"

namespace rush::formats {
namespace {

using namespace std::string_view_literals;

constexpr size_t kHeadBytes = 1024;

struct Signature {
  size_t offset;
  std::string_view magic;
  ErrorKind kind;
  std::string_view message;
};

constexpr std::string_view kPicture =
    "this is a picture, not a model. Give the model first, then its inputs.";
constexpr std::string_view kArchive =
    "this is a compressed archive, not a model. Unpack it, and load the .onnx file in it.";
constexpr std::string_view kPickle =
    "this is a Python pickle, as torch.save writes, which holds no network to run. Load it in "
    "PyTorch and export the model with torch.onnx.export.";

constexpr Signature kSignatures[] = {
    {0, "\x89PNG", ErrorKind::kNotAModel, kPicture},
    {0, "\xff\xd8\xff", ErrorKind::kNotAModel, kPicture},
    {0, "\x93NUMPY", ErrorKind::kNotAModel,
     "this is a NumPy array, not a model. Give the model first, then its inputs."},
    {0, "\x1f\x8b", ErrorKind::kNotAModel, kArchive},
    {0, "7z\xbc\xaf", ErrorKind::kNotAModel, kArchive},
    {0, "\x80\x02", ErrorKind::kNotAModel, kPickle},
    {0, "\x80\x03", ErrorKind::kNotAModel, kPickle},
    {0, "\x80\x04", ErrorKind::kNotAModel, kPickle},
    {0, "\x80\x05", ErrorKind::kNotAModel, kPickle},
    {8, "{\"", ErrorKind::kNotAModel,
     "this is a safetensors file, which holds weights but no network. Load it in PyTorch and "
     "export the model with torch.onnx.export."},
    {4, "TFL3", ErrorKind::kUnsupported,
     "this is a LiteRT (TensorFlow Lite) model, which is not supported. Export the model to ONNX."},
    {4, "ORTM", ErrorKind::kUnsupported,
     "this is ONNX Runtime's own .ort format, which is not supported. Load the .onnx file it was "
     "made from."},
    {4, "ET12", ErrorKind::kUnsupported,
     "this is an ExecuTorch program, which is not supported. Export the model with "
     "torch.onnx.export."},
    {4, "PTMF", ErrorKind::kUnsupported,
     "this is a PyTorch Mobile flatbuffer, which is not supported. Export the model with "
     "torch.onnx.export."},
    {0, "GGUF", ErrorKind::kUnsupported,
     "this is a GGUF file, which is not supported. Export the model to ONNX."},
    {0, "\x89HDF", ErrorKind::kUnsupported,
     "this is an HDF5 file, as Keras saves, which is not supported. Export the model to ONNX."},
};

[[noreturn]] void refuse_zip(std::string_view head) {
  const bool pytorch = std::ranges::any_of(
      std::initializer_list<std::string_view>{"data.pkl", "/data/", "/extra/", "/archive_format"},
      [&](std::string_view name) { return head.find(name) != std::string_view::npos; });
  if (!pytorch) fail(ErrorKind::kNotAModel, "{}", kArchive);
  fail(ErrorKind::kUnsupported,
       "this is a PyTorch archive, which is not supported. Export the model with "
       "torch.onnx.export, and load the .onnx file.");
}

bool is_text(std::string_view head) {
  return std::ranges::none_of(head,
                              [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; });
}

std::string_view head_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), std::min(bytes.size(), kHeadBytes)};
}

}  // namespace

void refuse_failed_download(Bytes bytes) {
  const std::string_view head = head_of(bytes);
  if (!is_text(head)) return;
  std::string lower(head);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto mentions = [&](std::string_view word) {
    return lower.find(word) != std::string::npos;
  };
  if (mentions("git-lfs")) {
    fail(ErrorKind::kNotAModel,
         "this is a Git LFS pointer, not the model itself. Run \"git lfs pull\" in the repository, "
         "or download the file directly.");
  }
  if (mentions("<!doctype html") || mentions("<html") || mentions("<head") || mentions("<body")) {
    fail(ErrorKind::kNotAModel,
         "this is a saved web page, not a model. Download the file again from its raw or download "
         "link, signed in if the site needs that.");
  }
}

void refuse_other_files(Bytes bytes) {
  if (bytes.empty()) {
    fail(ErrorKind::kNotAModel,
         "the file is empty. Its download, copy or export probably failed: get it again.");
  }
  const std::string_view head = head_of(bytes);
  for (const Signature& signature : kSignatures) {
    if (head.size() > signature.offset &&
        head.substr(signature.offset).starts_with(signature.magic)) {
      fail(signature.kind, "{}", signature.message);
    }
  }
  if (head.starts_with("PK\x03\x04"sv)) refuse_zip(head);
  refuse_failed_download(bytes);
  if (!is_text(head)) return;
  fail(ErrorKind::kNotAModel,
       "this is text, not a model; it begins {}. Check the path, or download the file again.",
       quote(head.substr(0, 60)));
}

}  // namespace rush::formats

#include "common/file_kind.h"

#include <fmt/core.h>

#include "common/text.h"
#include "rushlight/audio.hpp"
#include "rushlight/vision.hpp"

namespace rushlight::cli {
namespace {

bool is_sound(std::string_view head) {
  const auto byte = [&](size_t index) { return static_cast<unsigned char>(head[index]); };
  // An MP3 frame's sync word and layer; UTF-16's mark looks like one.
  const bool is_frame = head.size() > 1 && byte(0) == 0xff && byte(1) >= 0xe0 &&
                        (byte(1) & 6U) != 0 && byte(1) != 0xfe;
  const bool has_tags = head.starts_with("ID3") && head.size() > 3 && byte(3) < '\t';
  return is_frame || has_tags || head.starts_with("fLaC") || head.starts_with("riff.\x91") ||
         (head.size() >= 12 && head.substr(8, 4) == "WAVE");
}

}  // namespace

FileKind file_kind(std::string_view head) {
  if (head.starts_with("\xff\xd8\xff") || head.starts_with("\x89PNG")) return FileKind::kPicture;
  if (head.starts_with("\x93NUMPY") || head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) {
    return FileKind::kArrays;
  }
  return is_sound(head) ? FileKind::kSound : FileKind::kOther;
}

std::string explain_unusable_input(std::string_view head) {
  // The decoders know failed downloads, and other formats by name.
  for (const bool as_picture : {true, false}) {
    try {
      const auto bytes = std::as_bytes(std::span(head));
      as_picture ? vision::decode(bytes) : audio::decode(bytes).samples;
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with("this is not a")) return error.what();
    }
  }
  return fmt::format(
      "this is not a JPEG, PNG, WAV, FLAC, MP3, .npy or .npz file: it begins {}. Give one of "
      "those, or for text a --tokenizer.",
      quote(head.substr(0, 16)));
}

}  // namespace rushlight::cli

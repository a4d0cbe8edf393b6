#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What a sound file says around its samples.
namespace rush::audio {

enum class SoundFormat : uint8_t { kWav, kFlac, kMp3 };

struct SoundContainer {
  SoundFormat format;
  // The decoder reads these two in turn. A WAV of any kind gets a plain header that has been
  // checked, and its samples alone. Tags are left out.
  std::string header;
  std::string_view stream;
  // What an MP3's encoder has added in front, and how many samples it was given.
  int64_t delay = 0;
  std::optional<int64_t> length;
};

void append_number(std::string& bytes, uint64_t number, size_t size, bool big_endian = false);

// Throws for other formats, and for a WAV that is cut off.
SoundContainer read_sound_container(std::string_view file);

}  // namespace rush::audio

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// What a sound file says around its samples.
namespace rush::audio {

enum class SoundFormat : uint8_t { kWav, kFlac, kMp3 };

struct SoundContainer {
  SoundFormat format;
  std::string_view stream;  // without the tags before it
  // What an MP3's encoder has added in front, and how many samples it was given.
  int64_t delay = 0;
  std::optional<int64_t> length;
  // Where a recorder has left a WAV's size at 0, the place of that number.
  std::optional<size_t> unset_size;
};

// Throws for other formats, and for a WAV that is cut off.
SoundContainer read_sound_container(std::string_view file);

}  // namespace rush::audio

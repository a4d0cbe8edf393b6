#pragma once

#include <string>
#include <string_view>

#include "base/tensor.h"

namespace rush::audio {

struct Sound {
  Tensor samples;  // float32 [channels, samples], from -1 to 1
  int64_t rate;
};

// Of a WAV, FLAC or MP3 file. With `mixes`, there is one channel: the mean of the file's.
Sound decode_sound(std::string_view file, bool mixes);

// As 16-bit PCM, to which the samples are clipped.
std::string encode_wav(const Sound& sound);

}  // namespace rush::audio

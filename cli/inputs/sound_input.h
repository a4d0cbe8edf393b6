#pragma once

#include <string>
#include <string_view>

#include "common/tensors.h"
#include "options.h"

namespace rushlight::cli {

struct FittedSound {
  Value tensor;
  int64_t rate;
  std::string account;  // what was done: "2.5 s at 44100 Hz, mixed to mono, ..."
};

// Makes the tensor that an input takes from a sound file: its samples, or Whisper's features.
FittedSound fit_sound(std::string_view file, const Signature& input, const SoundOptions& options);

}  // namespace rushlight::cli

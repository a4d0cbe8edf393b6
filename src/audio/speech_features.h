#pragma once

#include <span>
#include <string_view>

#include "base/tensor.h"

namespace rush::audio {

// From dense float32 [..., samples] at 16 kHz to [..., bands, frames]. Each signal is cut or padded
// to `length` first, unless that is 0.
Tensor whisper_log_mel(const Tensor& signals, int64_t bands, int64_t length);

// Kaldi's own options and defaults; see rush_kaldi_options.
struct KaldiBank {
  double rate = 16000;
  int64_t bands = 23;
  double frame_ms = 25;
  double shift_ms = 10;
  double lowest = 20;
  double highest = 0;
  double preemphasis = 0.97;
  double energy_floor = 1;
  std::string_view window = "povey";
  bool removes_offset = true;
  bool rounds_to_power_of_two = true;
  bool snips_edges = true;
  bool takes_logarithm = true;
  bool takes_power = true;
  bool has_energy = false;
  bool has_raw_energy = true;
  bool has_energy_last = false;
  bool subtracts_mean = false;
};

// float32 [frames, bands], with one more column for any energy.
Tensor kaldi_filter_bank(std::span<const float> signal, const KaldiBank& bank);

}  // namespace rush::audio

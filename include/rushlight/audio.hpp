// Sound before and after a model, in C++20. audio.h states each contract, and rushlight.hpp the
// conventions.
#ifndef RUSHLIGHT_AUDIO_HPP
#define RUSHLIGHT_AUDIO_HPP

#include <memory>
#include <optional>
#include <utility>

#include "rushlight/audio.h"
#include "rushlight/value.hpp"

namespace rushlight::audio {

// ---- Files ----

struct SoundOptions {
  int64_t rate = 0;
  bool mono = true;

  rush_sound_options raw() const { return {sizeof(rush_sound_options), rate, mono ? 1 : 0}; }
};

struct Sound {
  Value samples;
  int64_t rate = 0;
};

inline Sound load(CString path, const SoundOptions& how = {}) {
  const rush_sound_options raw = how.raw();
  Sound sound;
  sound.samples = detail::receive_value(rush_sound_load, path.c_str(), &raw, &sound.rate);
  return sound;
}
inline Sound decode(std::span<const std::byte> file, const SoundOptions& how = {}) {
  const rush_sound_options raw = how.raw();
  Sound sound;
  sound.samples =
      detail::receive_value(rush_sound_decode, file.data(), file.size(), &raw, &sound.rate);
  return sound;
}
inline void save(const Sound& sound, CString path) {
  check(rush_sound_save(sound.samples.get(), sound.rate, path.c_str()));
}

// ---- Spectra ----

inline Value fourier(const Value& input, rush_fourier transform, int64_t length = 0) {
  return detail::receive_value(rush_audio_fourier, input.get(), transform, length);
}
inline Value window(CString name, int64_t length, bool periodic = true, double parameter = 0) {
  return detail::receive_value(rush_audio_window, name.c_str(), length, periodic, parameter);
}

struct MelOptions {
  double rate = 0;
  int64_t bands = 128;
  double lowest = 0;
  double highest = 0;
  bool htk = false;
  bool equal_peaks = false;
};

inline Value mel_filters(const MelOptions& how, int64_t n_fft) {
  const rush_mel_options raw{sizeof(raw),
                             how.rate,
                             how.bands,
                             how.lowest,
                             how.highest,
                             how.htk ? 1 : 0,
                             how.equal_peaks ? 1 : 0};
  return detail::receive_value(rush_audio_mel_filters, &raw, n_fft);
}

struct SpectrogramOptions {
  int64_t n_fft = 2048;
  int64_t hop_length = 0;
  Value window{};  // NOLINT(readability-redundant-member-init)
  int64_t window_length = 0;
  rush_padding padding = RUSH_PAD_ZEROS;
  double power = 0;
  Value filters{};  // such as mel_filters gives  NOLINT(readability-redundant-member-init)

  // It borrows the values.
  rush_spectrogram_options raw() const {
    return {sizeof(rush_spectrogram_options),
            n_fft,
            hop_length,
            window.get(),
            window_length,
            padding,
            power,
            nullptr,
            filters.get()};
  }
};

class Spectrogram {
 public:
  explicit Spectrogram(const SpectrogramOptions& how) {
    const rush_spectrogram_options raw = how.raw();
    handle_.reset(detail::receive<rush_spectrogram*>(rush_spectrogram_create, &raw));
  }

  Value compute(const Value& signals) {
    return detail::receive_value(rush_spectrogram_compute, handle_.get(), signals.get());
  }
  Value push(std::span<const float> samples, bool last = false) {
    return detail::receive_value(rush_spectrogram_push, handle_.get(), samples.data(),
                                 samples.size(), last);
  }

 private:
  std::unique_ptr<rush_spectrogram, detail::Release<rush_spectrogram_release>> handle_;
};

inline Value istft(const Value& spectra, const SpectrogramOptions& how, int64_t length = 0) {
  const rush_spectrogram_options raw = how.raw();
  return detail::receive_value(rush_audio_istft, spectra.get(), &raw, length);
}
inline Value mfcc(const Value& signals, const SpectrogramOptions& how, int64_t count = 20,
                  double lifter = 0) {
  const rush_spectrogram_options raw = how.raw();
  return detail::receive_value(rush_audio_mfcc, signals.get(), &raw, count, lifter);
}
inline Value cepstrum(const Value& log_mel, int64_t count = 20, double lifter = 0) {
  return detail::receive_value(rush_audio_cepstrum, log_mel.get(), count, lifter);
}

inline constexpr int64_t kWhisperRate = 16'000;
inline constexpr int64_t kWhisperLength = 30 * kWhisperRate;

inline Value whisper_log_mel(const Value& signals, int64_t bands = 80,
                             int64_t length = kWhisperLength) {
  return detail::receive_value(rush_audio_whisper_log_mel, signals.get(), bands, length);
}

// With Kaldi's defaults.
struct KaldiOptions : rush_kaldi_options {
  KaldiOptions() : rush_kaldi_options(detail::query<rush_kaldi_options>(rush_kaldi_get_defaults)) {}
};

inline Value kaldi_filter_bank(const Value& signal, const KaldiOptions& how = {}) {
  return detail::receive_value(rush_audio_kaldi_filter_bank, signal.get(), &how);
}

// ---- Levels ----

struct DecibelOptions {
  bool amplitude = false;
  std::optional<double> reference = 1;  // the largest value, if none
  double floor = 0;
  std::optional<double> range = 80;
};

inline Value to_decibels(const Value& values, const DecibelOptions& how = {}) {
  const rush_decibel_options raw{sizeof(raw), how.amplitude ? 1 : 0, how.reference.value_or(-1),
                                 how.floor, how.range.value_or(-1)};
  return detail::receive_value(rush_audio_to_decibels, values.get(), &raw);
}
inline std::pair<Value, Value> magnitude_and_phase(const Value& spectra) {
  rush_value* magnitude = nullptr;
  Value phase = detail::receive_value(rush_audio_magnitude_and_phase, spectra.get(), &magnitude);
  return {Value::adopt(magnitude), std::move(phase)};
}
inline Value standardize(const Value& values, int64_t axis = -1, double epsilon = 1e-7) {
  return detail::receive_value(rush_audio_standardize, values.get(), axis, epsilon);
}
// The first sample to keep, and the one after the last.
inline std::pair<int64_t, int64_t> trim(const Value& signals, double top_db = 60,
                                        int64_t frame_length = 2048, int64_t hop_length = 512) {
  std::pair<int64_t, int64_t> kept;
  check(
      rush_audio_trim(signals.get(), top_db, frame_length, hop_length, &kept.first, &kept.second));
  return kept;
}

// ---- Resampling and filters ----

class Resampler {
 public:
  Resampler(int64_t from_rate, int64_t to_rate)
      : handle_(detail::receive<rush_resampler*>(rush_resampler_create, from_rate, to_rate)) {}

  Value compute(const Value& signals) {
    return detail::receive_value(rush_resampler_compute, handle_.get(), signals.get());
  }
  Value push(std::span<const float> samples, bool last = false) {
    return detail::receive_value(rush_resampler_push, handle_.get(), samples.data(), samples.size(),
                                 last);
  }

 private:
  std::unique_ptr<rush_resampler, detail::Release<rush_resampler_release>> handle_;
};

struct Filtered {
  Value signals;
  Value state;
};

inline Filtered lfilter(const Value& b, const Value& a, const Value& signals,
                        const Value& state = {}) {
  rush_value* final_state = nullptr;
  Value filtered = detail::receive_value(rush_audio_lfilter, b.get(), a.get(), signals.get(),
                                         state.get(), &final_state);
  return {std::move(filtered), Value::adopt(final_state)};
}
inline Value lfilter_zi(const Value& b, const Value& a) {
  return detail::receive_value(rush_audio_lfilter_zi, b.get(), a.get());
}
inline Value filtfilt(const Value& b, const Value& a, const Value& signals, int64_t padlen = -1) {
  return detail::receive_value(rush_audio_filtfilt, b.get(), a.get(), signals.get(), padlen);
}

}  // namespace rushlight::audio

#endif

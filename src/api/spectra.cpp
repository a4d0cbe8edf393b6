// Transforms, and the features that are made of them.

#include "api/media.h"
#include "audio/fourier.h"
#include "audio/levels.h"
#include "audio/mel.h"
#include "audio/signals.h"
#include "audio/spectrogram.h"
#include "audio/speech_features.h"
#include "audio/windows.h"
#include "rushlight/audio.h"

// NOLINTBEGIN(readability-identifier-naming): the C ABI names it.
struct rush_spectrogram {
  rush::audio::Spectrogram spectrogram;
};
// NOLINTEND(readability-identifier-naming)

namespace rush::api {
namespace {

Tensor mel_filters_from_c(const rush_mel_options* options, int64_t n_fft) {
  constexpr int64_t kUsualBands = 128;
  const rush_mel_options asked = read_struct(options, "mel options");
  return audio::mel_filters(
      {.rate = asked.rate,
       .n_fft = n_fft,
       .bands = asked.bands != 0 ? asked.bands : kUsualBands,
       .lowest = asked.lowest,
       .highest = asked.highest != 0 ? asked.highest : asked.rate / 2,
       .scale = asked.htk != 0 ? audio::MelScale::kHtk : audio::MelScale::kSlaney,
       .has_equal_areas = asked.equal_peaks == 0});
}

std::span<const float> list_in(const Tensor& floats, const char* name) {
  if (floats.rank() != 1)
    fail(ErrorKind::kBadInput, "{} has shape {}. Give one axis.", name, to_string(floats.shape));
  return {floats.data<float>(), static_cast<size_t>(floats.count())};
}

struct SpectrogramPlan {
  explicit SpectrogramPlan(const rush_spectrogram_options* options) {
    constexpr int64_t kUsualTransform = 2048;
    const rush_spectrogram_options asked = read_struct(options, "options");
    const int64_t n_fft =
        audio::checked_count(asked.n_fft != 0 ? asked.n_fft : kUsualTransform, "n_fft");
    std::vector<float> window;
    if (const std::optional<Tensor> given = dense_if_given(asked.window, "window")) {
      std::ranges::copy(list_in(*given, "the window"), std::back_inserter(window));
    } else {
      window = audio::make_window("hann", asked.window_length != 0 ? asked.window_length : n_fft,
                                  /*is_periodic=*/true);
    }
    if (asked.mel != nullptr && asked.filters != nullptr)
      fail(ErrorKind::kBadInput, "both mel options and filters are given. Give one of them.");
    recipe.window = audio::centred_window(window, n_fft);
    recipe.filters = asked.mel != nullptr ? mel_filters_from_c(asked.mel, n_fft)
                                          : dense_if_given(asked.filters, "filters");
    recipe.power = asked.power == 0 && recipe.filters ? 2 : asked.power;
    framing = {asked.hop_length != 0 ? asked.hop_length : std::ssize(window) / 4,
               enum_from_c<audio::Padding>(asked.padding, RUSH_PAD_NONE, "padding")};
  }

  audio::FrameRecipe recipe;
  audio::Framing framing{};
};

audio::KaldiBank kaldi_bank_from_c(const rush_kaldi_options& asked) {
  return {.rate = asked.sample_frequency,
          .bands = asked.num_mel_bins,
          .frame_ms = asked.frame_length,
          .shift_ms = asked.frame_shift,
          .lowest = asked.low_freq,
          .highest = asked.high_freq,
          .preemphasis = asked.preemphasis_coefficient,
          .energy_floor = asked.energy_floor,
          .window = require(asked.window_type, "window_type"),
          .removes_offset = asked.remove_dc_offset != 0,
          .rounds_to_power_of_two = asked.round_to_power_of_two != 0,
          .snips_edges = asked.snip_edges != 0,
          .takes_logarithm = asked.use_log_fbank != 0,
          .takes_power = asked.use_power != 0,
          .has_energy = asked.use_energy != 0,
          .has_raw_energy = asked.raw_energy != 0,
          .has_energy_last = asked.htk_compat != 0,
          .subtracts_mean = asked.subtract_mean != 0};
}

}  // namespace
}  // namespace rush::api

using namespace rush;       // NOLINT(google-build-using-namespace)
using namespace rush::api;  // NOLINT(google-build-using-namespace)

rush_status rush_audio_fourier(const rush_value* input, rush_fourier transform, int64_t length,
                               rush_value** output) {
  return give_value(output, [&] {
    return audio::fourier(dense_in(input, "input", DType::kFloat64),
                          enum_from_c<audio::Transform>(transform, RUSH_IRFFT, "fourier"), length);
  });
}

rush_status rush_audio_window(const char* name, int64_t length, int32_t periodic, double parameter,
                              rush_value** window) {
  return give_value(window, [&] {
    return Tensor::of(audio::make_window(require(name, "name"), length, periodic != 0, parameter),
                      {length});
  });
}

rush_status rush_audio_mel_filters(const rush_mel_options* options, int64_t n_fft,
                                   rush_value** filters) {
  return give_value(filters, [&] { return mel_filters_from_c(options, n_fft); });
}

rush_status rush_spectrogram_create(const rush_spectrogram_options* options,
                                    rush_spectrogram** spectrogram) {
  return guarded([&] {
    require(spectrogram, "spectrogram");
    const SpectrogramPlan plan(options);
    *spectrogram = new rush_spectrogram{{plan.recipe, plan.framing}};
  });
}

void rush_spectrogram_release(rush_spectrogram* spectrogram) { delete spectrogram; }

rush_status rush_spectrogram_compute(rush_spectrogram* spectrogram, const rush_value* signals,
                                     rush_value** frames) {
  return give_value(frames, [&] {
    return require(spectrogram, "spectrogram")->spectrogram.compute(dense_in(signals, "signals"));
  });
}

rush_status rush_spectrogram_push(rush_spectrogram* spectrogram, const float* samples, size_t count,
                                  int32_t last, rush_value** frames) {
  return give_value(frames, [&] {
    return require(spectrogram, "spectrogram")
        ->spectrogram.push(span_in(samples, count, "samples"), last != 0);
  });
}

rush_status rush_audio_istft(const rush_value* spectra, const rush_spectrogram_options* options,
                             int64_t length, rush_value** signals) {
  return give_value(signals, [&] {
    const SpectrogramPlan plan(options);
    return audio::inverse_stft(dense_in(spectra, "spectra"), plan.recipe.window, plan.framing,
                               length);
  });
}

rush_status rush_audio_mfcc(const rush_value* signals, const rush_spectrogram_options* options,
                            int64_t count, double lifter, rush_value** coefficients) {
  return give_value(coefficients, [&] {
    const SpectrogramPlan plan(options);
    if (!plan.recipe.filters)
      fail(ErrorKind::kBadInput, "MFCC need a mel spectrogram. Give the options' mel or filters.");
    const Tensor powers =
        audio::Spectrogram(plan.recipe, plan.framing).compute(dense_in(signals, "signals"));
    return audio::cepstrum(audio::to_decibels(powers, {10, 1e-10, 1, audio::kUsualDecibelRange}),
                           count, lifter);
  });
}

rush_status rush_audio_cepstrum(const rush_value* log_mel, int64_t count, double lifter,
                                rush_value** coefficients) {
  return give_value(coefficients,
                    [&] { return audio::cepstrum(dense_in(log_mel, "log_mel"), count, lifter); });
}

rush_status rush_audio_whisper_log_mel(const rush_value* signals, int64_t bands, int64_t length,
                                       rush_value** features) {
  return give_value(features, [&] {
    if (length < 0) fail(ErrorKind::kBadInput, "the length is {}. Give one from 0.", length);
    const audio::Signals given(dense_in(signals, "signals"));
    if (given.count > std::max<int64_t>(given.length, 1) && given.length <= 2) {
      fail(ErrorKind::kBadInput, "the signals have shape {}. Put the samples on the last axis.",
           to_string(given.tensor.shape));
    }
    return audio::whisper_log_mel(given.tensor, bands, length);
  });
}

rush_status rush_kaldi_get_defaults(rush_kaldi_options* options) {
  return guarded([&] {
    constexpr audio::KaldiBank kUsual;
    write_struct(options, "options",
                 {.sample_frequency = kUsual.rate,
                  .num_mel_bins = kUsual.bands,
                  .frame_length = kUsual.frame_ms,
                  .frame_shift = kUsual.shift_ms,
                  .low_freq = kUsual.lowest,
                  .preemphasis_coefficient = kUsual.preemphasis,
                  .energy_floor = kUsual.energy_floor,
                  .window_type = "povey",
                  .remove_dc_offset = 1,
                  .round_to_power_of_two = 1,
                  .snip_edges = 1,
                  .use_log_fbank = 1,
                  .use_power = 1,
                  .raw_energy = 1});
  });
}

rush_status rush_audio_kaldi_filter_bank(const rush_value* signal,
                                         const rush_kaldi_options* options, rush_value** features) {
  return give_value(features, [&] {
    const Tensor samples = dense_in(signal, "signal");
    return audio::kaldi_filter_bank(list_in(samples, "the signal"),
                                    kaldi_bank_from_c(read_struct(options, "options")));
  });
}

/* Sound before and after a model. rushlight.h has the conventions.
 *
 * Tensors of numbers may have any type and strides. Signals lie along the last axis, and any before
 * it count channels or a batch. Complex numbers have one more axis, of 2. Results are dense, and
 * float32 unless a function says otherwise. */
#ifndef RUSHLIGHT_AUDIO_H
#define RUSHLIGHT_AUDIO_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include "rushlight/rushlight.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sound files ---- */

typedef struct rush_sound_options {
  size_t struct_size;
  int64_t rate; /* to resample to; 0 keeps the file's */
  int32_t mono; /* nonzero gives [samples], the channels' mean; otherwise [channels, samples] */
} rush_sound_options;

/* WAV, FLAC or MP3, told by content, to samples from -1 to 1. `options` and `rate` may be NULL. */
RUSH_API rush_status rush_sound_load(const char* path, const rush_sound_options* options,
                                     int64_t* rate, rush_value** samples);
RUSH_API rush_status rush_sound_decode(const void* bytes, size_t size,
                                       const rush_sound_options* options, int64_t* rate,
                                       rush_value** samples);
/* A 16-bit WAV of [samples] or [channels, samples], which are clipped. The file appears whole or
 * not at all. */
RUSH_API rush_status rush_sound_save(const rush_value* samples, int64_t rate, const char* path);

/* ---- Transforms and windows ---- */

typedef enum rush_fourier {
  RUSH_FFT = 0,
  RUSH_IFFT = 1,
  RUSH_RFFT = 2, /* from real numbers */
  RUSH_IRFFT = 3 /* to real numbers */
} rush_fourier;

/* As NumPy's, in float64, of any length. The input is cut or padded to `length`; 0 takes its own.
 */
RUSH_API rush_status rush_audio_fourier(const rush_value* input, rush_fourier transform,
                                        int64_t length, rush_value** output);
/* By SciPy's names: "hann", "hamming", "blackman", "blackmanharris", "nuttall", "bartlett",
 * "boxcar", "cosine", and with a `parameter` "kaiser", "gaussian" and "tukey"; or Kaldi's "povey".
 */
RUSH_API rush_status rush_audio_window(const char* name, int64_t length, int32_t periodic,
                                       double parameter, rush_value** window);

/* ---- Spectrograms, as librosa's ---- */

typedef struct rush_mel_options {
  size_t struct_size;
  double rate;
  int64_t bands;  /* 0 takes 128 */
  double lowest;  /* in hertz */
  double highest; /* 0 takes half the rate */
  /* torchaudio's defaults have both of these nonzero. */
  int32_t htk;         /* HTK's scale, not Slaney's */
  int32_t equal_peaks; /* each filter peaks at 1; otherwise all have the same area */
} rush_mel_options;

/* [bands, n_fft / 2 + 1] */
RUSH_API rush_status rush_audio_mel_filters(const rush_mel_options* options, int64_t n_fft,
                                            rush_value** filters);

/* What lies past a signal's ends. Frames are centred on their hops, but with the last. */
typedef enum rush_padding {
  RUSH_PAD_ZEROS = 0,
  RUSH_PAD_REFLECT = 1, /* PyTorch's default */
  RUSH_PAD_EDGE = 2,
  RUSH_PAD_NONE = 3
} rush_padding;

typedef struct rush_spectrogram_options {
  size_t struct_size;
  int64_t n_fft;      /* 0 takes 2048 */
  int64_t hop_length; /* 0 takes a quarter of the window */
  /* Up to n_fft values. NULL takes a periodic Hann window of `window_length`, or else of n_fft. */
  const rush_value* window;
  int64_t window_length;
  rush_padding padding;
  /* 1 gives magnitudes and 2 power, as [..., bins, frames]. 0 gives [..., bins, frames, 2], or with
   * filters takes 2. */
  double power;
  /* Unless NULL, one of these weighs the bins into bands. */
  const rush_mel_options* mel;
  const rush_value* filters; /* [bands, bins] */
} rush_spectrogram_options;

/* For one thread at a time. */
typedef struct rush_spectrogram rush_spectrogram;

RUSH_API rush_status rush_spectrogram_create(const rush_spectrogram_options* options,
                                             rush_spectrogram** spectrogram);
RUSH_API void rush_spectrogram_release(rush_spectrogram* spectrogram);
/* Of whole signals. */
RUSH_API rush_status rush_spectrogram_compute(rush_spectrogram* spectrogram,
                                              const rush_value* signals, rush_value** frames);
/* Of one signal that comes in parts: the frames that these samples complete, which may be none.
 * Together they have the same bits as the whole's. After the `last` part, a new signal begins. */
RUSH_API rush_status rush_spectrogram_push(rush_spectrogram* spectrogram, const float* samples,
                                           size_t count, int32_t last, rush_value** frames);
/* The signals of complex spectra. A `length` of 0 takes all that the frames cover. */
RUSH_API rush_status rush_audio_istft(const rush_value* spectra,
                                      const rush_spectrogram_options* options, int64_t length,
                                      rush_value** signals);

/* ---- Features for speech ---- */

/* [..., count, frames]: the cepstrum of a mel spectrogram in decibels, 80 of which are kept. */
RUSH_API rush_status rush_audio_mfcc(const rush_value* signals,
                                     const rush_spectrogram_options* options, int64_t count,
                                     double lifter, rush_value** coefficients);
/* Its last step alone: an orthonormal DCT-II down [..., bands, frames]. A `lifter` of 0 is none. */
RUSH_API rush_status rush_audio_cepstrum(const rush_value* log_mel, int64_t count, double lifter,
                                         rush_value** coefficients);
/* Of signals at 16 kHz: [..., bands, frames], with 80 or 128 bands. Each is cut or padded to
 * `length` first, unless that is 0; Whisper takes 480,000. */
RUSH_API rush_status rush_audio_whisper_log_mel(const rush_value* signals, int64_t bands,
                                                int64_t length, rush_value** features);

/* By Kaldi's names. Many of its defaults are not zero, so begin with rush_kaldi_get_defaults. */
typedef struct rush_kaldi_options {
  size_t struct_size;
  double sample_frequency;
  int64_t num_mel_bins;
  double frame_length; /* in ms */
  double frame_shift;
  double low_freq;
  double high_freq; /* from half the rate, unless it is positive */
  double preemphasis_coefficient;
  double energy_floor;
  const char* window_type; /* as for rush_audio_window */
  int32_t remove_dc_offset;
  int32_t round_to_power_of_two;
  int32_t snip_edges;
  int32_t use_log_fbank;
  int32_t use_power;
  int32_t use_energy;
  int32_t raw_energy;
  int32_t htk_compat;
  int32_t subtract_mean;
} rush_kaldi_options;

RUSH_API rush_status rush_kaldi_get_defaults(rush_kaldi_options* options);
/* From [samples] to [frames, bins], with one more column for any energy. It adds no dither. */
RUSH_API rush_status rush_audio_kaldi_filter_bank(const rush_value* signal,
                                                  const rush_kaldi_options* options,
                                                  rush_value** features);

/* ---- Levels ---- */

typedef struct rush_decibel_options {
  size_t struct_size;
  int32_t amplitude; /* nonzero for 20 log10, not 10 */
  double reference;  /* the value of 0 dB; 0 takes 1, and a negative one the largest */
  double floor;      /* smaller values are raised to it; 0 takes 1e-10, or 1e-5 for amplitude */
  double range; /* how far below its peak the result may go; 0 takes 80, and negative is none */
} rush_decibel_options;

/* `options` may be NULL. */
RUSH_API rush_status rush_audio_to_decibels(const rush_value* values,
                                            const rush_decibel_options* options,
                                            rush_value** decibels);
/* The phase is in radians. */
RUSH_API rush_status rush_audio_magnitude_and_phase(const rush_value* spectra,
                                                    rush_value** magnitude, rush_value** phase);
/* To a mean of 0 and a variance of 1 along the axis; `epsilon` is added to the variance. */
RUSH_API rush_status rush_audio_standardize(const rush_value* values, int64_t axis, double epsilon,
                                            rush_value** standardized);
/* The samples that are left without the silence at each end, which is `top_db` below the loudest
 * frame. librosa's trim takes 60, 2048 and 512. */
RUSH_API rush_status rush_audio_trim(const rush_value* signals, double top_db, int64_t frame_length,
                                     int64_t hop_length, int64_t* begin, int64_t* end);

/* ---- Resampling and filters ---- */

/* Band-limited, with no delay: 91% of the lower rate's band pass unchanged, and aliases are 110 dB
 * down. A signal becomes ceil(samples * to / from) long. For one thread at a time. */
typedef struct rush_resampler rush_resampler;

RUSH_API rush_status rush_resampler_create(int64_t from_rate, int64_t to_rate,
                                           rush_resampler** resampler);
RUSH_API void rush_resampler_release(rush_resampler* resampler);
/* As a spectrogram's two. */
RUSH_API rush_status rush_resampler_compute(rush_resampler* resampler, const rush_value* signals,
                                            rush_value** resampled);
RUSH_API rush_status rush_resampler_push(rush_resampler* resampler, const float* samples,
                                         size_t count, int32_t last, rush_value** resampled);

/* SciPy's three, in float64. `b` and `a` are the numerator's and the denominator's coefficients.
 * `state` is NULL for rest, or [..., order]; `final_state` may be NULL. */
RUSH_API rush_status rush_audio_lfilter(const rush_value* b, const rush_value* a,
                                        const rush_value* signals, const rush_value* state,
                                        rush_value** final_state, rush_value** filtered);
/* The state in which a filter has settled on a constant 1. */
RUSH_API rush_status rush_audio_lfilter_zi(const rush_value* b, const rush_value* a,
                                           rush_value** state);
/* Forwards and backwards. A negative `padlen` takes three times the coefficients. */
RUSH_API rush_status rush_audio_filtfilt(const rush_value* b, const rush_value* a,
                                         const rush_value* signals, int64_t padlen,
                                         rush_value** filtered);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */
#endif

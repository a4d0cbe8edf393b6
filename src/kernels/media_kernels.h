#pragma once

// Kernels for what comes before a model: pictures and sound.

#include "kernels/kernel_set.h"

namespace rush::kernels {

// One channel's samples along a row of a picture.
struct SampleRun {
  const void* data;
  bool is_wide;  // uint16, not uint8
  int64_t count;
  // Sample i lies at offsets[i] or, without those, at (i >> halved) * stride. Both count samples.
  const int32_t* offsets;
  ptrdiff_t stride;
  bool halved;
};

// Three planes, in place: each is raised to its floor, and the clamped products take their places.
struct ColourMix {
  float floors[kColours];
  float matrix[kColours][kColours];
  float offsets[kColours];
  float white;
};

// A row of 8-bit pixels in colour, to be resized across by a few taps; see MediaKernels::weigh.
struct PickedRow {
  struct Channel {
    const uint8_t* bytes;
    const int32_t* offsets;  // [tap][result]; they only rise or only fall with the result
    int64_t end;             // of the bytes that may be read
    const uint8_t* later;    // a row that is wanted soon
  };

  Channel channels[kColours];
  int64_t widest_step;  // from one result's offset to the next one's
  int64_t widest_taps;  // from a result's first offset to its last
  const float* weights;
  int64_t taps;
  int64_t count;
  const ColourMix* mix;  // may be null
  bool rounds;
  float* output;  // [channel][result]
};

// Values are clamped to [0, white] and rounded to whole levels; then they are scaled and shifted.
struct Levels {
  float white;
  float scale;
  float offset;
};

// The spectra of as many real frames as a vector has lanes. Each row holds one element of them all.
struct FrameSpectra {
  int64_t length;  // even, and with no factors but 2, 3 and 5
  const float* window;
  const float* turns;  // the cosine and sine of -2 pi i / length, for each i below the length
  // Both have length + 2 rows. Samples come in `rows`, and each bin's real and imaginary part leave
  // there.
  float* rows;
  float* work;
};

struct MediaKernels {
  void (*widen)(const SampleRun& run, float* output);
  void (*mix)(const ColourMix& mix, float* planes, ptrdiff_t plane_stride, int64_t count);
  // output[i] = the sum over t of samples[t * count + i] * weights[t * count + i]. With `rounds`,
  // it is the whole level that integer arithmetic gives, where halves go up. That is exact for
  // bytes, and for weights that are multiples of 2^-22.
  void (*weigh)(const float* samples, const float* weights, int64_t taps, int64_t count,
                bool rounds, float* output);
  // The same, always rounded, of rows[offsets[t] + i] and weights[t].
  void (*weigh_rows)(const float* rows, const ptrdiff_t* offsets, const float* weights,
                     int64_t taps, int64_t count, float* output);
  // widen, mix and weigh at once. It does nothing, and returns false, where that would be no
  // quicker.
  bool (*resize_picked)(const PickedRow& row);
  void (*to_levels)(const float* values, int64_t count, const Levels& levels, float* output);

  void (*frame_spectra)(const FrameSpectra& job);
  // From FrameSpectra's rows to one for each bin. It may work in place.
  void (*magnitudes)(const float* rows, int64_t bins, bool squared, float* output);
  float (*dot)(const float* a, const float* b, int64_t count);
};

extern const MediaKernels kPortableMedia;
extern const MediaKernels kAvx2Media;
extern const MediaKernels kAvx512Media;
extern const MediaKernels kNeonMedia;

// Those with the same vectors. A KernelSet does not name them, so that the engine links alone.
const MediaKernels& media_kernels_for(const KernelSet& kernels);

}  // namespace rush::kernels

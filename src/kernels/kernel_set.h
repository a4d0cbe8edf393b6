#pragma once

// The innermost loops, which exist once per instruction set, and their arguments.
//
// This header is compiled with wide instruction sets switched on, so it holds plain data alone: an
// inline function here could be linked into code that runs on any processor. Strides and offsets
// count elements. Kernels check nothing, and read nothing but the elements that they are given.

#include <cstddef>
#include <cstdint>

namespace rush::kernels {

// Weights are packed in panels of this many output channels, for every instruction set.
inline constexpr int kPanel = 16;
// The floats in a cache line.
inline constexpr int kLineFloats = 16;
// Up to this many output channels would leave a panel mostly empty, and take the thin kernel.
inline constexpr int kMostThinChannels = 4;
inline constexpr int kColours = 3;

// The functions that have vector kernels.
enum class Function : uint8_t {
  kIdentity,
  kClamp,        // to [alpha, beta]
  kLeakyRelu,    // with slope alpha
  kHardSigmoid,  // alpha * x + beta, clamped to [0, 1]
  kHardSwish,    // x times the same
  kSigmoid,
  kSilu,
  kTanh,
  kGelu,
  kGeluTanh,
  kErf,
  kExp,
  kSqrt,
  kRoundToHalf,  // to the nearest float16
};

struct Activation {
  Function function = Function::kIdentity;
  float alpha = 0;
  float beta = 0;
};

enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kMax, kMin, kPrelu };
enum class Reduction : uint8_t { kSum, kMax, kMin };

// What follows a sum: last(clamp(first(sum + bias) + residual)). `first` and `second` are clamps
// or absent and stay in registers; `last` is any function, applied while the result is in cache.
struct Epilogue {
  Activation first;
  Activation second;
  Activation last;
};

// Rows and columns of up to four operands, of which the first is written.
struct Plane {
  struct Operand {
    void* data;
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;
  };
  Operand operands[4];
  int64_t rows;
  int64_t columns;
};

// `length` consecutive inputs that meet as many consecutive weights.
struct Tap {
  ptrdiff_t input;
  ptrdiff_t weight;
  ptrdiff_t length;
};

inline constexpr int kMostBlockPixels = 96;

// Output pixels whose windows have the same taps. A pixel's channels are consecutive.
struct WindowBlock {
  const float* input;
  const float* weights;
  const float* bias;      // may be null
  const float* residual;  // may be null
  float* output;
  const ptrdiff_t* input_offsets;
  const ptrdiff_t* residual_offsets;
  const ptrdiff_t* output_offsets;
  int64_t pixels;
  const Tap* taps;
  int64_t tap_count;
  int64_t channels;  // of the output
  int64_t depth;     // weights per output channel
  // The channels from the block's first on that have weights, for prefetching.
  int64_t following_channels;
  // Unless 0, about this much of the depth is taken at a time, for at most kMostBlockPixels.
  int64_t stretch;
  // Unless 0, the taps come in rows of this many that are evenly spaced, and a pixel is usually
  // `row_stride` of those spaces on from the one before.
  int64_t row_taps;
  int64_t row_stride;
  float divisor;  // for the average pool
  Epilogue epilogue;
};

// A square window, and the rows and columns of outputs that are computed together.
struct DepthwiseShape {
  int window;
  int stride;
  int rows;
  int columns;
};
inline constexpr int kDepthwiseWindows = 5;
inline constexpr int kMostDepthwiseSide = 4;
inline constexpr int kMostDepthwiseSpan = 11;

// Tiles of a depthwise convolution, side by side.
struct DepthwiseTiles {
  DepthwiseShape shape;
  const float* const* inputs;  // each pixel that the first tile reads, row by row
  const float* weights;
  const float* bias;  // may be null
  float* output;
  const ptrdiff_t* output_offsets;  // of the first tile's pixels
  int64_t count;
  ptrdiff_t input_step;  // from one tile to the next
  ptrdiff_t output_step;
  int64_t channels;  // at least a vector's
  int64_t depth;     // weights per tap
  Epilogue epilogue;
};

// Winograd's F(4x4, 3x3): a tile of 4x4 outputs comes from 6x6 inputs through 36 products.
inline constexpr int kWinogradTile = 4;
inline constexpr int kWinogradSpan = 6;
inline constexpr int kWinogradPositions = kWinogradSpan * kWinogradSpan;
inline constexpr ptrdiff_t kPadding = PTRDIFF_MIN;

// A row or a column of tiles.
struct WinogradLine {
  ptrdiff_t input[kWinogradSpan];  // kPadding where the input counts as zero
  ptrdiff_t output[kWinogradTile];
  ptrdiff_t residual[kWinogradTile];
  ptrdiff_t pooled[kWinogradTile / 2];
  int outputs;
  int pooled_outputs;
  bool padded;
};

inline constexpr int kMostResizedSpan = 5;

// The same line, for an input that is resized on the way: each position is a weighted sum of a few
// of the original's rows or columns.
struct WinogradResizedLine {
  ptrdiff_t input[kMostResizedSpan];
  float weights[kWinogradSpan][kMostResizedSpan];
};

// One for each of the grid's lines, which use only the first `span` of their inputs.
struct WinogradResizing {
  const WinogradResizedLine* rows;
  const WinogradResizedLine* columns;
  int span;
};

// Tiles [first, first + count) of a grid that is numbered row by row.
struct WinogradTiles {
  const WinogradLine* rows;
  const WinogradLine* columns;
  int64_t column_count;
  int64_t first;
  int64_t count;
};

// One matrix for each of the 36 positions, in panels of 16 columns.
struct WinogradMatrices {
  float* data;
  int64_t position_stride;
  int64_t panel_stride;
};

// sums[panel][tile][16] (+)= inputs[depth / 16][tile][16] x weights[panel][depth][16], at each
// position.
struct WinogradProduct {
  WinogradMatrices inputs;
  WinogradMatrices weights;
  WinogradMatrices sums;
  int positions;
  int64_t tiles;
  int64_t depth;
  int64_t channels;  // of the output, in up to `winograd_panels` panels
  bool accumulate;
  // Cache lines that are needed next, to be fetched meanwhile. After them the list holds
  // `depth * winograd_panels / 4` more entries, which may repeat.
  const float* const* upcoming;
  int64_t upcoming_count;
};

struct WinogradOutput {
  WinogradMatrices sums;
  const float* bias;      // may be null
  const float* residual;  // may be null
  float* output;
  float* pooled;  // may be null; takes the largest of each two by two outputs
  int64_t channels;
  Epilogue epilogue;
};

// output[i] = the sum over t of weights[i * taps + t] * input[offsets[i * taps + t]], where each
// of those is a run of `length` elements.
struct Blend {
  const float* input;
  const ptrdiff_t* offsets;
  const float* weights;
  int64_t taps;
  float* output;
  ptrdiff_t output_stride;
  int64_t count;
  int64_t length;
};

// A matrix whose columns are consecutive.
struct Rows {
  const float* data;
  ptrdiff_t stride;
  int64_t rows;
  int64_t columns;
};

// output = epilogue(input * scale + shift), with a scale, a shift and a centre for each column.
struct ScaleShift {
  Rows input;
  const float* centre;  // subtracted first, since folding it into the shift would lose digits
  const float* scale;
  const float* shift;
  const float* residual;  // may be null
  ptrdiff_t residual_stride;
  float* output;
  ptrdiff_t output_stride;
  Epilogue epilogue;
};

// Divides a row by its root mean square, then scales and shifts each column.
struct RowNorm {
  const float* scale;
  const float* shift;  // may be null
  float epsilon;
  bool centred;  // whether the row's mean is subtracted first
};

// output = epilogue(row x matrix), for up to kRowProductWidth outputs.
struct RowProduct {
  const float* row;
  Rows matrix;
  bool transposed;        // whether the matrix has a row for each output, instead of a column
  const float* residual;  // may be null
  float* output;
  Epilogue epilogue;
};
inline constexpr int kRowProductWidth = 256;

// Attention for one head: some queries against all the keys. Columns are consecutive.
struct AttentionBlock {
  Rows queries;
  Rows keys;
  Rows values;
  const float* mask;      // [query][key]; may be null
  ptrdiff_t mask_stride;  // may be 0
  // The mask is added to the scores, or else is of ones and zeros and says which become `fill`.
  enum class Masking : uint8_t { kAdd, kFillAtOnes, kFillAtZeros } masking;
  float fill;
  // Query i sees the keys below i + visible.
  int64_t visible;
  float scale;
  float soft_cap;  // 0 for none
  // Whether the result is 0 instead of NaN where every score is -inf, and where any is NaN.
  bool zero_if_blind;
  bool zero_if_nan;
  float* output;
  ptrdiff_t output_stride;
  float* scratch;  // see attention_layout.h
};

struct IntegerKernels;
struct BlockKernels;
struct HalfKernels;

struct KernelSet {
  const char* name;
  int lanes;        // floats in a vector
  int tile_panels;  // the most in a register tile of `gemm`
  // The register tile of `winograd_product`.
  int winograd_rows;
  int winograd_panels;
  // The largest tile of `depthwise_tiles`, for each window that it takes.
  DepthwiseShape depthwise_shapes[kDepthwiseWindows];

  // Weights [panel][depth][16].
  void (*gemm)(const WindowBlock& block);
  // Weights [channel][depth].
  void (*thin)(const WindowBlock& block);
  // Weights [tap][depth], where `depth` is the number of channels.
  void (*depthwise)(const WindowBlock& block);
  void (*depthwise_tiles)(const DepthwiseTiles& tiles);
  void (*max_pool)(const WindowBlock& block);
  void (*average_pool)(const WindowBlock& block);

  // One row of the positions, from 9 runs of `depth` panel rows, `tap_stride` apart.
  void (*winograd_weights)(const float* compact, ptrdiff_t tap_stride, int row, int64_t depth,
                           const WinogradMatrices& weights);
  void (*winograd_input)(const WinogradTiles& tiles, const float* input, int64_t channels,
                         const WinogradMatrices& inputs);
  void (*winograd_resized_input)(const WinogradTiles& tiles, const WinogradResizing& resizing,
                                 const float* input, int64_t channels,
                                 const WinogradMatrices& inputs);
  void (*winograd_product)(const WinogradProduct& product);
  void (*winograd_output)(const WinogradTiles& tiles, const WinogradOutput& output);

  // Column strides are 1; an input of `arithmetic` may also have 0.
  void (*activate)(const Plane& plane, const Activation& activation);
  void (*arithmetic)(const Plane& plane, Arithmetic operation);
  // Of four-byte elements; the output's column stride and the input's row stride are 1.
  void (*transpose)(const Plane& plane);
  // The same, where the result has kColours packed columns, and where the source has.
  void (*interleave_colours)(const Plane& plane);
  void (*separate_colours)(const Plane& plane);

  void (*blend)(const Blend& blend);

  // One result for each row, or for each column, times `scale`.
  void (*reduce_rows)(const Rows& input, Reduction reduction, float scale, float* output);
  void (*reduce_columns)(const Rows& input, Reduction reduction, float scale, float* output);
  // Each column's mean, and its sum of squared distances from that mean.
  void (*column_moments)(const Rows& input, float* means, float* squares);
  void (*scale_shift)(const ScaleShift& job);
  // The outputs of these two are dense.
  void (*softmax)(const Rows& input, bool logarithm, float* output);
  void (*layer_norm)(const Rows& input, const RowNorm& norm, float* output);
  void (*row_product)(const RowProduct& product);
  void (*attention)(const AttentionBlock& block);

  // Dispatch adds these, since several instruction sets share the kernels above.
  const IntegerKernels* integers;  // for 8-bit codes
  const BlockKernels* blocks;      // for weights that are quantised in blocks
  const HalfKernels* halves;       // for float16
};

extern const KernelSet kPortableKernels;
extern const KernelSet kAvx2Kernels;    // x86-64 alone
extern const KernelSet kAvx512Kernels;  // likewise
extern const KernelSet kNeonKernels;    // Arm alone

}  // namespace rush::kernels

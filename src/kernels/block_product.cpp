#include "kernels/block_product.h"

#include <algorithm>

#include "base/shape.h"
#include "kernels/block_matrix.h"

namespace rush::kernels {
namespace {

// Beyond this many rows, it is cheaper to expand each weight once.
constexpr int64_t kMostRowsInRegisters = 8;
// The rows that meet a panel together: enough to repay its expansion, and few enough to be cached.
constexpr int64_t kMostBandRows = 144;
// The panels whose results are activated together, while they are still in cache.
constexpr int64_t kStripPanels = 16;

BlockProductJob band_of(BlockProductJob job, int64_t band, int64_t bands) {
  const int64_t first = job.rows * band / bands;
  job.rows = job.rows * (band + 1) / bands - first;
  job.input += first * job.input_stride;
  if (job.residual != nullptr) job.residual += first * job.residual_stride;
  job.output += first * job.output_stride;
  return job;
}

}  // namespace

BlockProduct::Method BlockProduct::choose(const BlockLayout& layout, int64_t rows,
                                          bool may_quantize) {
  if (layout.zeros == BlockLayout::Zeros::kFloats) return Method::kExpanding;
  if (may_quantize && layout.block % kDotBlockStep == 0 && layout.block <= kLongestDotBlock) {
    return Method::kIntegers;
  }
  return rows <= kMostRowsInRegisters ? Method::kInRegisters : Method::kExpanding;
}

BlockProduct::BlockProduct(const KernelSet& kernels, Method method, const BlockProductJob& pattern)
    : kernels_(kernels), method_(method), pattern_(pattern) {
  const BlockLayout& layout = pattern.weights.layout;
  if (method == Method::kIntegers) {
    const int64_t bytes =
        layout.blocks * int64_t{sizeof(ActivationBlock)} + round_up(layout.depth, kDotBlockStep);
    prepared_stride_ = bytes / int64_t{sizeof(float)};
  } else if (method == Method::kInRegisters && layout.depth % kBlockStep != 0) {
    prepared_stride_ = round_up(layout.depth, kBlockStep);
  }
}

const char* BlockProduct::name() const {
  if (method_ == Method::kIntegers) return "block-dot";
  return method_ == Method::kExpanding ? "block-gemm" : "block-rows";
}

uint64_t BlockProduct::flops() const {
  return uint64_t{2} * pattern_.rows * pattern_.weights.layout.channels *
         pattern_.weights.layout.depth;
}

size_t BlockProduct::scratch_bytes() const {
  if (method_ != Method::kExpanding) return 0;
  return round_up(pattern_.weights.layout.depth, kBlockStep) * kPanel * sizeof(float);
}

void BlockProduct::run(const Data& data, const Team& team) const {
  constexpr int kFlopsPerCycle = 16;
  BlockProductJob whole = pattern_;
  whole.weights = block_matrix_at(pattern_.weights.layout, data.weights);
  whole.input = data.input;
  whole.bias = data.bias;
  whole.residual = data.residual;
  whole.output = data.output;
  if (prepared_stride_ != 0) {
    prepare_rows(data, team);
    whole.input = data.prepared;
    whole.input_stride = prepared_stride_;
  }
  const int64_t panels = ceil_div(whole.weights.layout.channels, kPanel);
  const int64_t bands = ceil_div(whole.rows, kMostBandRows);
  const auto cycles = static_cast<int64_t>(flops() / kFlopsPerCycle);
  team.for_ranges(bands * panels, cycles, [&](int64_t task, int64_t end, int thread) {
    while (task < end) {
      BlockProductJob job = band_of(whole, task / panels, bands);
      job.first_panel = task % panels;
      job.end_panel = std::min(job.first_panel + std::min(end - task, kStripPanels), panels);
      multiply(job, team.scratch<float>(thread));
      activate(job);
      task += job.end_panel - job.first_panel;
    }
  });
}

void BlockProduct::prepare_rows(const Data& data, const Team& team) const {
  const BlockLayout& layout = pattern_.weights.layout;
  team.for_ranges(pattern_.rows, pattern_.rows * layout.depth, [&](int64_t row, int64_t end, int) {
    for (; row < end; ++row) {
      const float* from = data.input + row * pattern_.input_stride;
      float* to = data.prepared + row * prepared_stride_;
      if (method_ == Method::kIntegers) {
        kernels_.blocks->quantize_row(layout, from, to);
      } else {
        std::fill(std::copy_n(from, layout.depth, to), to + prepared_stride_, 0.F);
      }
    }
  });
}

void BlockProduct::multiply(const BlockProductJob& job, float* scratch) const {
  switch (method_) {
    case Method::kInRegisters:
      return kernels_.blocks->float_product(job);
    case Method::kExpanding:
      return multiply_expanded(job, scratch);
    case Method::kIntegers:
      return kernels_.blocks->integer_product(job);
  }
}

void BlockProduct::multiply_expanded(const BlockProductJob& job, float* scratch) const {
  const BlockLayout& layout = job.weights.layout;
  ptrdiff_t inputs[kMostBandRows];
  ptrdiff_t residuals[kMostBandRows];
  ptrdiff_t outputs[kMostBandRows];
  for (int64_t row = 0; row < job.rows; ++row) {
    inputs[row] = static_cast<ptrdiff_t>(row * job.input_stride);
    residuals[row] = static_cast<ptrdiff_t>(row * job.residual_stride);
    outputs[row] = static_cast<ptrdiff_t>(row * job.output_stride);
  }
  const Tap all{0, 0, static_cast<ptrdiff_t>(layout.depth)};
  for (int64_t panel = job.first_panel; panel < job.end_panel; ++panel) {
    const int64_t channel = panel * kPanel;
    kernels_.blocks->expand_panel(job.weights, panel, scratch);
    kernels_.gemm({.input = job.input,
                   .weights = scratch,
                   .bias = job.bias != nullptr ? job.bias + channel : nullptr,
                   .residual = job.residual != nullptr ? job.residual + channel : nullptr,
                   .output = job.output + channel,
                   .input_offsets = inputs,
                   .residual_offsets = residuals,
                   .output_offsets = outputs,
                   .pixels = job.rows,
                   .taps = &all,
                   .tap_count = 1,
                   .channels = std::min<int64_t>(kPanel, layout.channels - channel),
                   .depth = layout.depth,
                   .epilogue = {.first = job.epilogue.first, .second = job.epilogue.second}});
  }
}

void BlockProduct::activate(const BlockProductJob& job) const {
  if (job.epilogue.last.function == Function::kIdentity) return;
  const int64_t first = job.first_panel * kPanel;
  const int64_t end = std::min(job.end_panel * kPanel, job.weights.layout.channels);
  const Plane::Operand results{job.output + first, job.output_stride, 1};
  kernels_.activate({{results, results}, job.rows, end - first}, job.epilogue.last);
}

}  // namespace rush::kernels

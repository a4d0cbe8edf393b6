#include "ops/integer_pool.h"

#include <algorithm>

namespace rush::ops {
namespace {

struct CodeWindows {
  kernels::WindowGeometry geometry;
  int64_t channels;
  bool counts_padding;
  Address input;
  Address output;
};

void emit_code_average(StepBuilder& builder, const IntegerAverage::Formats& formats,
                       const CodeWindows& windows) {
  const Cpu& cpu = builder.cpu();
  const kernels::WindowWalk walk(windows.geometry, {.bands = cpu.threads});
  const int64_t channels = windows.channels;
  const int64_t terms = channels + kernels::kChannelSlack;
  const kernels::CodeBlock pattern{
      .input_zero = formats.input.zero + native_code_offset(cpu, formats.input.dtype),
      .sums_as = kernels::SumsAs::kCodes,
      .range = formats.range};
  const auto pool_pieces = [=, kernel = cpu.kernels.integers->sum_pool,
                            scale = formats.input.scale / formats.result.scale](
                               const Frame& frame, int64_t piece, int64_t end, int thread) {
    auto* const starts = frame.team().scratch<int32_t>(thread);
    auto* const scales = reinterpret_cast<float*>(starts + terms);
    kernels::WindowWalk::Cursor cursor(walk, reinterpret_cast<kernels::Tap*>(scales + terms));
    kernels::WindowBlock window{.channels = channels};
    kernels::CodeBlock block = pattern;
    block.window = &window;
    block.input = frame.at<uint8_t>(windows.input);
    block.starts = starts;
    block.scales = scales;
    block.output = frame.at<uint8_t>(windows.output);
    std::fill_n(starts, terms, 0);
    for (; piece < end; ++piece) {
      cursor.seek(piece, window);
      const int64_t taps = windows.counts_padding ? cursor.padded_taps() : cursor.inside_taps();
      std::fill_n(scales, terms, scale / static_cast<float>(taps));
      kernel(block);
    }
  };
  const int64_t visits = walk.tap_visits() * channels;
  const auto run = [pool_pieces, pieces = walk.piece_count(),
                    cycles = visits / cpu.kernels.lanes](const Frame& frame) {
    frame.team().for_ranges(pieces, cycles, [&](int64_t piece, int64_t end, int thread) {
      pool_pieces(frame, piece, end, thread);
    });
  };
  builder.emit({"int8-average", run, static_cast<uint64_t>(visits),
                2 * static_cast<size_t>(terms) * sizeof(float) + walk.scratch_bytes()});
}

}  // namespace

void IntegerPool::plan(StepBuilder& builder) const {
  const View input = native_codes(builder, builder.input(0), 1, {});
  const View output = builder.output(Layout::pixels(input.rank()));
  emit_code_average(builder, formats,
                    {pool.window.geometry(input, pool.kernel, output, {}), input.shape[1],
                     pool.kind == Pool::Kind::kAverageWithPadding, input.address, output.address});
}

bool IntegerMean::applies(const Inputs& inputs) const {
  const Dims& shape = inputs.shape(0);
  const std::vector<bool> reduced = mean.reduced_axes(inputs);
  int64_t taps = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) taps *= reduced[axis] ? shape[axis] : 1;
  return shape.size() > 1 && std::ranges::count(reduced, false) > 0 && taps > 0 &&
         taps <= kMostTaps;
}

// A window that spans the reduced axes, with the innermost of the others for its channels.
void IntegerMean::plan(StepBuilder& builder) const {
  const std::vector<bool> reduced = mean.reduced_axes(builder);
  const View source = builder.input(0);
  Dims order = memory_order(source.shape, source.strides);
  const auto is_worse = [&](int64_t a, int64_t b) {
    return std::pair(!reduced[a], source.shape[a] > 1) <
           std::pair(!reduced[b], source.shape[b] > 1);
  };
  std::ranges::stable_sort(order, is_worse);
  const size_t channel_axis = order.back();
  const View input = native_codes(builder, source, channel_axis, {});
  Dims kept = input.shape;
  for (size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = reduced[axis] ? 1 : kept[axis];
  const Dims kept_strides = dense_strides(kept, order);

  kernels::WindowGeometry geometry;
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    if (axis == channel_axis) continue;
    const int64_t size = input.shape[axis];
    geometry.axes.push_back({.input = size, .output = kept[axis], .kernel = size / kept[axis]});
    geometry.input_strides.push_back(input.strides[axis]);
    geometry.output_strides.push_back(kept_strides[axis]);
  }
  emit_code_average(builder, formats,
                    {std::move(geometry), kept[channel_axis], false, input.address,
                     mean.dense_output(builder, order)});
}

}  // namespace rush::ops

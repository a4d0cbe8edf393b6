#include "kernels/direct_conv.h"

#include <algorithm>

namespace rush::kernels {
namespace {

using Form = Filter::Form;

// What can be counted on to stay in a core's second-level cache, in floats.
constexpr int64_t kCachedFloats = int64_t{64} * 1024;

WindowWalk::Options walk_options(const Filter& filter, int bands) {
  if (filter.form() == Form::kDepthwise) return {.weights_per_tap = filter.groups, .bands = bands};
  // A piece's inputs are read once for each panel, so they must stay in cache.
  const int64_t fitting = kCachedFloats / std::max<int64_t>(filter.inputs, 1);
  return {.piece_pixels = std::clamp<int64_t>(fitting, 60, WindowWalk::kMostPixels),
          .weights_per_tap = filter.inputs,
          .join_taps = true,
          .bands = bands};
}

// In vector multiply-adds, of which a core does about two in a cycle.
int64_t vectors_per_tap(const Filter& filter, int lanes) {
  if (filter.form() == Form::kDepthwise) return 2 * ceil_div(filter.groups, lanes);
  if (filter.form() == Form::kThin) {
    return filter.groups * (filter.outputs + 1) * ceil_div(filter.inputs, lanes);
  }
  return filter.groups * filter.inputs * ceil_div(filter.outputs, lanes);
}

// As many as stay in cache beside a piece's inputs.
int64_t cached_panels(const Filter& filter) {
  return std::max<int64_t>(kCachedFloats * 5 / 8 / (filter.depth() * kPanel), 1);
}

const float* offset_or_null(const float* data, ptrdiff_t offset) {
  return data != nullptr ? data + offset : nullptr;
}

}  // namespace

DirectConv::DirectConv(const KernelSet& kernels, const WindowGeometry& geometry,
                       const Filter& filter, const Epilogue& epilogue, int threads)
    : kernels_(kernels),
      filter_(filter),
      epilogue_(epilogue),
      // Whichever is larger, the weights or the input, should be read only once.
      column_major_(filter.size() > kCachedFloats &&
                    filter.size() > geometry.input_pixels() * filter.groups * filter.inputs),
      walk_(geometry, walk_options(filter, column_major_ ? 1 : threads)),
      columns_per_group_(filter.form() == Form::kPanels ? filter.panels() : 1),
      columns_(filter.form() == Form::kDepthwise ? 1 : filter.groups * columns_per_group_),
      strip_(column_major_ && walk_.piece_count() > 1 ? cached_panels(filter) : columns_) {
  constexpr int64_t kCyclesPerStoredVector = 2;
  const int64_t stored = ceil_div(filter.groups * filter.outputs, kernels.lanes);
  cycles_ = walk_.tap_visits() * vectors_per_tap(filter, kernels.lanes) / 2 +
            geometry.output_pixels() * (stored + 1) * kCyclesPerStoredVector;
}

const char* DirectConv::name() const {
  if (filter_.form() == Form::kPanels) return filter_.taps == 1 ? "gemm" : "direct";
  return filter_.form() == Form::kThin ? "thin" : "depthwise";
}

void DirectConv::run(const ConvData& data, const Team& team) const {
  const int64_t pieces = walk_.piece_count();
  team.for_ranges(pieces * columns_, cycles_, [&](int64_t task, int64_t end, int thread) {
    WindowWalk::Cursor cursor(walk_, team.scratch<Tap>(thread));
    WindowBlock block{.epilogue = epilogue_};
    while (task < end) {
      const int64_t first = task / (pieces * strip_) * strip_;
      const int64_t width = std::min(strip_, columns_ - first);
      const int64_t place = task - first * pieces;
      const int64_t column = first + place % width;
      const int64_t count = std::min(end - task, width - place % width);
      cursor.seek(place / width, block);
      run_columns(data, column, count, block);
      task += count;
    }
  });
}

void DirectConv::run_columns(const ConvData& data, int64_t first, int64_t count,
                             WindowBlock& block) const {
  const Form form = filter_.form();
  const auto kernel = form == Form::kPanels ? kernels_.gemm
                      : form == Form::kThin ? kernels_.thin
                                            : kernels_.depthwise;
  const int64_t group_size = filter_.group_size();
  for (int64_t column = first; column < first + count;) {
    const int64_t group = column / columns_per_group_;
    const int64_t panel = column % columns_per_group_;
    const int64_t panels = std::min(first + count - column, columns_per_group_ - panel);
    const int64_t channel = group * filter_.outputs + panel * kPanel;
    block.input = data.input + group * filter_.inputs;
    block.weights = data.weights + group * group_size + panel * kPanel * filter_.depth();
    block.bias = offset_or_null(data.bias, channel);
    block.residual = offset_or_null(data.residual, channel);
    block.output = data.output + channel;
    block.channels = form == Form::kDepthwise
                         ? filter_.groups
                         : std::min(panels * kPanel, filter_.outputs - panel * kPanel);
    block.depth = filter_.depth();
    block.following_channels = filter_.outputs - panel * kPanel;
    kernel(block);
    column += panels;
  }
}

}  // namespace rush::kernels

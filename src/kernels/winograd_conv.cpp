#include "kernels/winograd_conv.h"

#include <algorithm>
#include <cstdlib>

namespace rush::kernels {
namespace {

int64_t tune(const char* name, int64_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::atoll(text) : fallback;
}

constexpr int64_t kLineFloats = kCacheLine / sizeof(float);
const int64_t kExpandedSliceDepth = tune("T_ES", 128);
const int64_t kCompactSliceDepth = tune("T_CS", 64);
// The transformed inputs of a block, in floats. With kept weights they stay in the second-level
// cache; otherwise the block must be long, to spread the cost of transforming the weights.
const int64_t kExpandedBlockFloats = tune("T_EB", 56) * 1024;
const int64_t kCompactBlockFloats = tune("T_CB", 1024) * 1024;
const int64_t kFewestBlockTiles = tune("T_FEW", 24);
const int64_t kMostExpandedTiles = tune("T_ET", 24);
const int64_t kMostCompactTiles = tune("T_CT", 72);
const int64_t kLargestExpanded = tune("T_LE", 640) * 1024;

// Measured cycles to transform one vector of channels, for one tile or one input channel.
constexpr int64_t kInputCycles = 110;
constexpr int64_t kOutputCycles = 100;
constexpr int64_t kWeightCycles = 50;

// Even slices of whole cache lines.
int64_t slice_depth_for(const Filter& filter, int64_t most) {
  return std::min(filter.inputs,
                  round_up(ceil_div(filter.inputs, ceil_div(filter.inputs, most)), kLineFloats));
}

// An odd number of cache lines, so that the 36 matrices fall into different cache sets.
int64_t position_stride_for(int64_t floats) {
  return (ceil_div(floats, kLineFloats) | 1) * kLineFloats;
}

int64_t line_count(const WindowAxis& axis) {
  const int64_t band = kWinogradTile * axis.dilation;
  return axis.output / band * axis.dilation + std::min(axis.output % band, axis.dilation);
}

int64_t tile_count(const WindowGeometry& geometry) {
  return geometry.axes[0].output * line_count(geometry.axes[1]) * line_count(geometry.axes[2]);
}

// A dilated convolution is a plain one on each of `dilation` interleaved grids.
void add_lines(const WindowGeometry& geometry, size_t index, int64_t image,
               std::vector<WinogradLine>& lines) {
  const WindowAxis& axis = geometry.axes[index];
  const auto offset = [&](const Dims& strides, int64_t place) {
    return strides.empty() ? 0 : image * strides[0] + place * strides[index];
  };
  for (int64_t i = 0; i < line_count(axis); ++i) {
    const int64_t first = i / axis.dilation * axis.dilation * kWinogradTile + i % axis.dilation;
    WinogradLine line{};
    line.outputs = static_cast<int>(
        std::min<int64_t>(kWinogradTile, ceil_div(axis.output - first, axis.dilation)));
    for (int j = 0; j < line.outputs; ++j) {
      line.output[j] = offset(geometry.output_strides, first + j * axis.dilation);
      line.residual[j] = offset(geometry.residual_strides, first + j * axis.dilation);
    }
    for (int j = 0; j < kWinogradSpan; ++j) {
      const int64_t place =
          border_index(first - axis.pad_begin + j * axis.dilation, axis.input, geometry.border);
      const bool zero = place < 0 || j >= line.outputs + 2;
      line.input[j] = zero ? kPadding : offset(geometry.input_strides, place);
      line.padded |= zero;
    }
    lines.push_back(line);
  }
}

}  // namespace

bool WinogradConv::applies(const WindowGeometry& geometry, const Filter& filter) {
  const auto fits = [](const WindowAxis& axis) { return axis.kernel == 3 && axis.stride == 1; };
  return !geometry.transposed && filter.form() == Filter::Form::kPanels && filter.groups == 1 &&
         filter.inputs > 0 && geometry.axes.size() == 3 && fits(geometry.axes[1]) &&
         fits(geometry.axes[2]);
}

int64_t WinogradConv::cycles(const KernelSet& kernels, const WindowGeometry& geometry,
                             const Filter& filter) {
  const int64_t inputs = ceil_div(filter.inputs, kernels.lanes);
  const int64_t outputs = ceil_div(filter.outputs, kernels.lanes);
  // Each register tile also pays for starting and for storing its sums.
  constexpr int64_t kDepthOfOverhead = 3;
  const int64_t product = kWinogradPositions * (filter.inputs + kDepthOfOverhead) * outputs / 2;
  return tile_count(geometry) * (product + inputs * kInputCycles + outputs * kOutputCycles) +
         filter.inputs * outputs * kWeightCycles;
}

int64_t WinogradConv::expanded_size(const Filter& filter) {
  return filter.panels() * kWinogradPositions * filter.inputs * kPanel;
}

// [panel][slice][position][depth][16]: the order in which run() reads it.
void WinogradConv::expand(const KernelSet& kernels, const Filter& filter, const float* packed,
                          float* expanded) {
  const int64_t slice_depth = slice_depth_for(filter, kExpandedSliceDepth);
  for (int64_t panel = 0; panel < filter.panels(); ++panel) {
    for (int64_t first = 0; first < filter.inputs; first += slice_depth) {
      const int64_t depth = std::min(slice_depth, filter.inputs - first);
      kernels.winograd_weights(packed + (panel * filter.depth() + first) * kPanel,
                               filter.inputs * kPanel, depth, {expanded, depth * kPanel, kPanel});
      expanded += kWinogradPositions * depth * kPanel;
    }
  }
}

bool WinogradConv::gains_from_expanding(const WindowGeometry& geometry, const Filter& filter) {
  // The kept form must be read often enough to be found in a cache.
  return expanded_size(filter) <= kLargestExpanded && tile_count(geometry) > kMostCompactTiles;
}

WinogradConv::WinogradConv(const KernelSet& kernels, const WindowGeometry& geometry,
                           const Filter& filter, const Epilogue& epilogue, bool expanded)
    : kernels_(kernels),
      filter_(filter),
      epilogue_(epilogue),
      expanded_(expanded),
      cycles_(cycles(kernels, geometry, filter)),
      tiles_(tile_count(geometry)),
      slice_depth_(slice_depth_for(filter, expanded ? kExpandedSliceDepth : kCompactSliceDepth)) {
  for (int64_t image = 0; image < geometry.axes[0].output; ++image) {
    add_lines(geometry, 1, image, rows_);
  }
  add_lines(geometry, 2, 0, columns_);
  const int64_t floats = expanded ? kExpandedBlockFloats : kCompactBlockFloats;
  const int64_t most = std::clamp(floats / (kWinogradPositions * filter.inputs), kFewestBlockTiles,
                                  expanded ? kMostExpandedTiles : kMostCompactTiles);
  block_tiles_ =
      std::min(tiles_, round_up(ceil_div(tiles_, ceil_div(tiles_, most)), kernels.tile_rows));
}

WinogradConv::Scratch WinogradConv::lay_out(float* memory) const {
  const int64_t row = round_up(slice_depth_, kernels_.lanes);
  Scratch scratch{.inputs = {nullptr, position_stride_for(block_tiles_ * row), row},
                  .sums = {memory, position_stride_for(block_tiles_ * kPanel), kPanel},
                  .weights = {nullptr, position_stride_for(slice_depth_ * kPanel), kPanel}};
  if (memory == nullptr) return scratch;
  scratch.inputs.data = memory + kWinogradPositions * scratch.sums.position_stride;
  scratch.weights.data = scratch.inputs.data + ceil_div(filter_.inputs, slice_depth_) *
                                                   kWinogradPositions *
                                                   scratch.inputs.position_stride;
  return scratch;
}

size_t WinogradConv::scratch_bytes() const {
  const Scratch strides = lay_out(nullptr);
  // The weights come last even where they are unused: prefetching points past the inputs' end.
  return sizeof(float) * kWinogradPositions *
         (ceil_div(filter_.inputs, slice_depth_) * strides.inputs.position_stride +
          strides.sums.position_stride + strides.weights.position_stride);
}

WinogradTiles WinogradConv::block_of_tiles(int64_t block) const {
  const int64_t first = block * block_tiles_;
  return {rows_.data(), columns_.data(), std::ssize(columns_), first,
          std::min(block_tiles_, tiles_ - first)};
}

void WinogradConv::run(const ConvData& data, const Team& team) const {
  const int64_t panels = filter_.panels();
  // The block whose inputs each thread's scratch holds. Threads that share a block each transform
  // it for themselves, which is cheaper than waiting for one another.
  struct alignas(kCacheLine) Held {
    int64_t block = -1;
  } held[limits::kThreads];
  const int64_t tasks = ceil_div(tiles_, block_tiles_) * panels;
  team.for_ranges(tasks, cycles_, [&](int64_t begin, int64_t end, int thread) {
    const Scratch scratch = lay_out(team.scratch<float>(thread));
    for (int64_t task = begin; task < end; ++task) {
      const int64_t block = task / panels;
      const WinogradTiles tiles = block_of_tiles(block);
      if (held[thread].block != block) transform_block(data, tiles, scratch);
      held[thread].block = block;
      run_panel(data, tiles, task % panels, scratch);
    }
  });
}

void WinogradConv::transform_block(const ConvData& data, const WinogradTiles& tiles,
                                   const Scratch& scratch) const {
  WinogradMatrices slice = scratch.inputs;
  for (int64_t first = 0; first < filter_.inputs; first += slice_depth_) {
    kernels_.winograd_input(tiles, data.input + first,
                            std::min(slice_depth_, filter_.inputs - first), slice);
    slice.data += kWinogradPositions * slice.position_stride;
  }
}

void WinogradConv::run_panel(const ConvData& data, const WinogradTiles& tiles, int64_t panel,
                             const Scratch& scratch) const {
  const int64_t channel = panel * kPanel;
  const auto compact = [&](int64_t of_panel, int64_t first) {
    return data.weights + (of_panel * filter_.depth() + first) * kPanel;
  };
  WinogradProduct product{.inputs = scratch.inputs,
                          .weights = scratch.weights,
                          .sums = scratch.sums,
                          .tiles = tiles.count,
                          .channels = std::min<int64_t>(kPanel, filter_.outputs - channel),
                          .upcoming_tap_stride = filter_.inputs * kPanel};
  for (int64_t first = 0; first < filter_.inputs; first += slice_depth_) {
    product.depth = std::min(slice_depth_, filter_.inputs - first);
    product.accumulate = first > 0;
    if (expanded_) {
      const int64_t offset = (panel * filter_.inputs + first) * kWinogradPositions * kPanel;
      product.weights = {const_cast<float*>(data.weights) + offset, product.depth * kPanel, kPanel};
    } else {
      kernels_.winograd_weights(compact(panel, first), product.upcoming_tap_stride, product.depth,
                                scratch.weights);
      product.upcoming = first + slice_depth_ < filter_.inputs
                             ? compact(panel, first + slice_depth_)
                             : compact((panel + 1) % filter_.panels(), 0);
    }
    kernels_.winograd_product(product);
    product.inputs.data += kWinogradPositions * product.inputs.position_stride;
  }
  kernels_.winograd_output(
      tiles, {.sums = scratch.sums,
              .bias = data.bias != nullptr ? data.bias + channel : nullptr,
              .residual = data.residual != nullptr ? data.residual + channel : nullptr,
              .output = data.output + channel,
              .channels = product.channels,
              .epilogue = epilogue_});
}

}  // namespace rush::kernels

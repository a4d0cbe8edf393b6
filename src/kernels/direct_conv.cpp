#include "kernels/direct_conv.h"

#include <algorithm>
#include <limits>

#include "kernels/half_kernels.h"

namespace rush::kernels {
namespace {

using Form = Filter::Form;

int64_t slot_count(const KernelSet& kernels, const Filter& filter, bool in_registers) {
  if (filter.storage == Filter::Storage::kFloats) return 0;
  if (in_registers) return 1;  // for a partial panel
  return std::min<int64_t>({round_up(ConvTasks::cached_columns(filter), kernels.tile_panels),
                            ConvTasks::column_count(filter),
                            std::numeric_limits<uint64_t>::digits});
}

}  // namespace

DirectConv::DirectConv(const KernelSet& kernels, const WindowGeometry& geometry,
                       const Filter& filter, const Epilogue& epilogue, int threads)
    : kernels_(kernels),
      kernel_(filter.form() == Form::kPanels ? kernels.gemm
              : filter.form() == Form::kThin ? kernels.thin
                                             : kernels.depthwise),
      filter_(filter),
      epilogue_(epilogue),
      in_registers_(filter.storage == Filter::Storage::kHalves && filter.form() == Form::kPanels &&
                    geometry.output_pixels() <= kernels.halves->most_gemm_rows),
      slots_(slot_count(kernels, filter, in_registers_)),
      tasks_(geometry, filter, threads, kernels.tile_panels, in_registers_ ? 0 : slots_),
      cycles_(tasks_.cycles(kernels.lanes)) {}

const char* DirectConv::name() const {
  if (filter_.form() == Form::kPanels) return filter_.taps == 1 ? "gemm" : "direct";
  return filter_.form() == Form::kThin ? "thin" : "depthwise";
}

size_t DirectConv::widened_offset() const {
  return round_up(static_cast<int64_t>(tasks_.scratch_bytes()), kCacheLine);
}

size_t DirectConv::scratch_bytes() const {
  return widened_offset() + slots_ * tasks_.column_size() * sizeof(float);
}

void DirectConv::run(const ConvData& data, const Team& team) const {
  if (filter_.storage != Filter::Storage::kFloats) return run_halves(data, team);
  const auto body = [&](const ConvTasks::Columns& columns, WindowBlock& block, int /*thread*/) {
    block.input = data.input + columns.input_channel;
    block.weights = data.weights + columns.first * tasks_.column_size();
    kernel_(block);
  };
  tasks_.run<WindowBlock>(data, epilogue_, cycles_, team, body);
}

void DirectConv::run_halves(const ConvData& data, const Team& team) const {
  const HalfWeights weights = filter_.halves(data.weights);
  Widened held[limits::kThreads];
  const auto body = [&](ConvTasks::Columns columns, HalfBlock& block, int thread) {
    block.input = data.input + columns.input_channel;
    if (in_registers_) run_in_registers(weights, columns, block);
    if (columns.count == 0) return;
    auto* scratch = reinterpret_cast<float*>(team.scratch<std::byte>(thread) + widened_offset());
    block.weights = widen(weights, columns, scratch, held[thread]);
    block.following_channels = block.channels;
    kernel_(block);
  };
  tasks_.run<HalfBlock>(data, epilogue_, cycles_, team, body);
}

// Takes the whole panels, and leaves `columns` and `block` at what remains.
void DirectConv::run_in_registers(const HalfWeights& weights, ConvTasks::Columns& columns,
                                  HalfBlock& block) const {
  const int64_t rest = block.channels % kPanel;
  const int64_t whole = block.channels - rest;
  block.half_weights = weights.values + columns.first * tasks_.column_size();
  block.channels = whole;
  if (whole > 0) kernels_.halves->gemm(block);
  columns.first += whole / kPanel;
  columns.count -= whole / kPanel;
  block.channels = rest;
  block.bias = offset_or_null(block.bias, whole);
  block.residual = offset_or_null(block.residual, whole);
  block.output += whole;
}

const float* DirectConv::widen(const HalfWeights& weights, const ConvTasks::Columns& columns,
                               float* scratch, Widened& held) const {
  const int64_t size = tasks_.column_size();
  const int64_t width = filter_.interleaved_channels();
  const int64_t first_slot = columns.first % slots_;
  if (held.strip != columns.first / slots_) held = {.strip = columns.first / slots_};
  for (int64_t i = 0; i < columns.count; ++i) {
    const uint64_t bit = uint64_t{1} << (first_slot + i);
    if ((held.slots & bit) != 0) continue;
    held.slots |= bit;
    const int64_t column = columns.first + i;
    kernels_.halves->widen_weights(weights.values + column * size, filter_.depth(), width,
                                   offset_or_null(weights.scales, column * width),
                                   scratch + (first_slot + i) * size);
  }
  return scratch + first_slot * size;
}

}  // namespace rush::kernels

#include "ops/pool.h"

namespace rush::ops {

std::vector<Dims> Pool::infer(const Inputs& inputs) const {
  const std::vector<kernels::WindowAxis> axes = window.resolve(inputs.shape(0), kernel);
  return {output_shape(axes, inputs.shape(0)[1])};
}

void Pool::plan(StepBuilder& builder) const {
  const Layout layout = Layout::pixels(kernel.size() + 2);
  const View input = builder.input(0, layout);
  const View output = builder.output(layout);
  const kernels::KernelSet& kernels = builder.cpu().kernels;
  const kernels::WindowWalk walk(window.geometry(input, kernel, output, {}),
                                 {.bands = builder.cpu().threads});
  const int64_t channels = input.shape[1];
  const int64_t cycles = walk.tap_visits() * ceil_div(channels, kernels.lanes);

  const auto run = [walk, channels, cycles, from = input.address, to = output.address,
                    with_padding = kind == Kind::kAverageWithPadding,
                    pool = kind == Kind::kMax ? kernels.max_pool
                                              : kernels.average_pool](const Frame& frame) {
    frame.team().for_ranges(
        walk.piece_count(), cycles, [&](int64_t begin, int64_t end, int thread) {
          kernels::WindowWalk::Cursor cursor(walk, frame.team().scratch<kernels::Tap>(thread));
          kernels::WindowBlock block{
              .input = frame.at(from), .output = frame.at(to), .channels = channels};
          for (int64_t piece = begin; piece < end; ++piece) {
            cursor.seek(piece, block);
            block.divisor =
                static_cast<float>(with_padding ? cursor.padded_taps() : cursor.inside_taps());
            pool(block);
          }
        });
  };
  builder.emit({kind == Kind::kMax ? "max-pool" : "average-pool", run,
                static_cast<uint64_t>(walk.tap_visits() * channels), walk.scratch_bytes()});
}

}  // namespace rush::ops

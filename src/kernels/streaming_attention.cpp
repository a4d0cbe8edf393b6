#include "kernels/streaming_attention.h"

#include <algorithm>
#include <utility>

#include "base/shape.h"
#include "kernels/attention_layout.h"

namespace rush::kernels {
namespace {

// With few heads, blocks are made smaller until there are this many to share out.
constexpr int64_t kWantedTasks = 8;

}  // namespace

StreamingAttention::StreamingAttention(const KernelSet& kernels, const AttentionBlock& head,
                                       std::vector<Axis> axes)
    : kernel_(kernels.attention),
      head_(head),
      axes_(std::move(axes)),
      panels_(ceil_div(head.queries.rows, kPanel)) {
  for (const Axis& axis : axes_) heads_ *= axis.size;
  blocks_ = std::clamp(ceil_div(kWantedTasks, heads_),
                       ceil_div(panels_, kAttentionQueries / kPanel), panels_);
}

size_t StreamingAttention::scratch_bytes() const {
  const int64_t width = head_.values.columns;
  return sizeof(float) *
         (kAttentionQueries * (head_.queries.columns + width + kAttentionStatistics) +
          kAttentionKeys * (kAttentionTileQueries + width));
}

uint64_t StreamingAttention::flops() const {
  return uint64_t{2} * heads_ * head_.queries.rows * head_.keys.rows *
         (head_.queries.columns + head_.values.columns);
}

AttentionBlock StreamingAttention::block_of(const Data& data, int64_t task) const {
  const int64_t index = task % blocks_;
  const int64_t first = panels_ * index / blocks_ * kPanel;
  AttentionBlock block = head_;
  block.queries.rows =
      std::min(panels_ * (index + 1) / blocks_ * kPanel, head_.queries.rows) - first;
  block.visible += first;
  block.queries.data = data.queries + first * head_.queries.stride;
  block.keys.data = data.keys;
  block.values.data = data.values;
  block.mask = data.mask + first * head_.mask_stride;
  block.output = data.output + first * head_.output_stride;
  int64_t head = task / blocks_;
  for (size_t i = axes_.size(); i-- > 0;) {
    const Axis& axis = axes_[i];
    const int64_t place = head % axis.size;
    head /= axis.size;
    block.queries.data += place * axis.queries;
    block.keys.data += place * axis.keys;
    block.values.data += place * axis.values;
    block.mask += place * axis.mask;
    block.output += place * axis.output;
  }
  return block;
}

void StreamingAttention::run(const Data& data, const Team& team) const {
  constexpr int kFlopsPerCycle = 8;  // at worst, for a lone query
  team.for_ranges(heads_ * blocks_, static_cast<int64_t>(flops() / kFlopsPerCycle),
                  [&](int64_t task, int64_t end, int thread) {
                    for (; task < end; ++task) {
                      AttentionBlock block = block_of(data, task);
                      block.scratch = team.scratch<float>(thread);
                      kernel_(block);
                    }
                  });
}

}  // namespace rush::kernels

#pragma once

#include <vector>

#include "base/team.h"
#include "kernels/kernel_set.h"

namespace rush::kernels {

// Cuts attention into tasks: a block of queries in one head each.
class StreamingAttention {
 public:
  // The heads along one leading axis, and the strides from one to the next.
  struct Axis {
    int64_t size;
    int64_t queries;
    int64_t keys;
    int64_t values;
    int64_t mask;
    int64_t output;
  };
  struct Data {
    const float* queries;
    const float* keys;
    const float* values;
    const float* mask;  // may be null
    float* output;
  };

  // `head` describes all the queries of one head, without pointers.
  StreamingAttention(const KernelSet& kernels, const AttentionBlock& head, std::vector<Axis> axes);

  size_t scratch_bytes() const;
  uint64_t flops() const;
  void run(const Data& data, const Team& team) const;

 private:
  AttentionBlock block_of(const Data& data, int64_t task) const;

  void (*kernel_)(const AttentionBlock&);
  AttentionBlock head_;
  std::vector<Axis> axes_;
  int64_t heads_ = 1;
  int64_t panels_;
  int64_t blocks_;  // in each head
};

}  // namespace rush::kernels

#include "formats/torch/aten/packed_sequences.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/limits.h"
#include "ops/gather.h"

namespace rush::torch {
namespace {

Dims read_falling_counts(Recorder& r, const TensorRef& tensor, std::string_view name) {
  if (tensor->dtype() != DType::kInt64 || tensor->rank() != 1) {
    fail(ErrorKind::kBadInput, "its {} are {} {}, but must be a list of int64.", name,
         dtype_name(tensor->dtype()), to_string(tensor->shape_hint()));
  }
  Dims counts = r.read(r.value(tensor)).to_ints();
  if (counts.empty() || counts.back() < 1 || !std::ranges::is_sorted(counts, std::greater())) {
    fail(ErrorKind::kBadInput,
         "its {} must be positive and in falling order. Sort them, or pass enforce_sorted=False.",
         name);
  }
  if (counts[0] > limits::kWindow / std::ssize(counts)) {
    fail(ErrorKind::kLimit, "its {} make a padded batch of more than {} rows.", name,
         limits::kWindow);
  }
  return counts;
}

// For each n, how many of the counts are above it. Lengths and batch sizes give each other so.
Dims counts_above(const Dims& counts) {
  Dims above(counts[0], 0);
  for (const int64_t count : counts) {
    for (int64_t n = 0; n < count; ++n) ++above[n];
  }
  return above;
}

}  // namespace

SequencePacking SequencePacking::from_lengths(Recorder& r, const TensorRef& lengths) {
  const Dims counts = read_falling_counts(r, lengths, "lengths");
  return {counts, counts_above(counts)};
}

SequencePacking SequencePacking::from_batch_sizes(Recorder& r, const TensorRef& batch_sizes) {
  const Dims counts = read_falling_counts(r, batch_sizes, "batch sizes");
  return {counts_above(counts), counts};
}

ValueId SequencePacking::pack(Recorder& r, ValueId padded) const {
  if (r.sym_size(padded, 0) < lengths_[0] || r.sym_size(padded, 1) != std::ssize(lengths_)) {
    fail(ErrorKind::kBadInput, "a batch of shape {} does not hold {} sequences of up to {} steps.",
         to_string(r.shape_hint(padded)), lengths_.size(), lengths_[0]);
  }
  Dims places;
  for (int64_t step = 0; step < lengths_[0]; ++step) {
    for (int64_t row = 0; row < batch_sizes_[step]; ++row) places.insert(places.end(), {step, row});
  }
  return r.add<ops::GatherND>(
      {padded, r.constant(Tensor::of(places, {std::ssize(places) / 2, 2}))});
}

ValueId SequencePacking::pad(Recorder& r, ValueId rows, int64_t steps, ValueId filler) const {
  const int64_t count = std::accumulate(lengths_.begin(), lengths_.end(), int64_t{0});
  if (r.sym_size(rows, 0) != count || steps < lengths_[0]) {
    fail(ErrorKind::kBadInput, "data of shape {} does not make {} rows in {} steps.",
         to_string(r.shape_hint(rows)), count, steps);
  }
  // The filler is one more row, after the last.
  const Tensor places = Tensor::empty(DType::kInt64, {steps, batch_sizes_[0]});
  std::fill_n(places.data<int64_t>(), places.count(), count);
  for (int64_t step = 0, first = 0; step < lengths_[0]; first += batch_sizes_[step++]) {
    int64_t* own = places.data<int64_t>() + step * batch_sizes_[0];
    std::iota(own, own + batch_sizes_[step], first);
  }
  const ValueId blank = r.expand(filler, r.concat({r.ints({1}), r.shape(rows, 1)}));
  return r.gather(r.concat({rows, blank}), r.constant(places), 0);
}

}  // namespace rush::torch

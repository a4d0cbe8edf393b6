#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/tensor.h"

namespace rush::audio {

// A filter in the transposed direct form II, as SciPy's lfilter has it. Tensors are dense float64,
// and signals lie along their last axis.
class LinearFilter {
 public:
  // The numerator's and the denominator's coefficients.
  LinearFilter(std::span<const double> b, std::span<const double> a);

  struct Filtered {
    Tensor signals;
    Tensor state;  // [..., order]
  };
  // Without a state it starts from rest.
  Filtered run(const Tensor& signals, const std::optional<Tensor>& state) const;
  // The state in which it has settled on a constant 1.
  Tensor settled_state() const;
  // Forwards and backwards, so with no delay, over signals extended by their odd mirror images.
  Tensor run_both_ways(const Tensor& signals, std::optional<int64_t> extension) const;

 private:
  int64_t order() const { return std::ssize(b_) - 1; }
  void filter(std::span<double> signal, std::span<double> state) const;

  std::vector<double> b_;
  std::vector<double> a_;
};

}  // namespace rush::audio

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/tensor.h"
#include "tools/quantize/quantize.h"

namespace rush::tools {

// How far a model's outputs are from those expected, over any number of runs.
class Deviation {
 public:
  void add(std::span<const Tensor> actual, std::span<const Tensor> expected);

  // Without names.
  std::vector<OutputReport> outputs() const;
  // The root mean square of their errors.
  double error() const;

 private:
  struct Sums {
    void add(const Tensor* actual, const Tensor& expected);

    double noise = 0;
    double signal = 0;
    double largest = 0;
    int64_t rows = 0;
    int64_t same_top = 0;
  };

  std::vector<Sums> sums_;
};

}  // namespace rush::tools

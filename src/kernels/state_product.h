#pragma once

// A matrix product whose rows may be others in each call, and so has no plan of its own.

#include "base/team.h"
#include "kernels/kernel_set.h"

namespace rush::kernels {

// output = input x weights + bias + residual. Float weights are packed as a Filter; double ones are
// dense [outputs][inputs].
template <class T>
struct StateProduct {
  int64_t rows;
  int64_t inputs;
  int64_t outputs;
  const T* input;
  const ptrdiff_t* input_offsets;  // one for each row
  const T* weights;
  const T* bias;      // may be null
  const T* residual;  // may be null; lies as the output does
  T* output;
  const ptrdiff_t* output_offsets;
};

void multiply(const KernelSet& kernels, const StateProduct<float>& product, const Team& team);
void multiply(const KernelSet& kernels, const StateProduct<double>& product, const Team& team);

}  // namespace rush::kernels

#pragma once

#include "kernels/loop_nest.h"

namespace rush::kernels {

// All data movement: a copy between any two arrangements of a shape, by element size alone.
class StridedCopy {
 public:
  StridedCopy(const KernelSet& kernels, DimSpan shape, size_t element_size,
              const Dims& from_strides, const Dims& to_strides);

  const char* name() const { return name_; }
  void run(const std::byte* from, std::byte* to, const Team& team) const;

 private:
  LoopNest nest_;
  const char* name_ = "copy";
  void (*kernel_)(const Plane&) = nullptr;
};

}  // namespace rush::kernels

#pragma once

#include <string>

#include "base/mapped_file.h"
#include "base/tensor.h"

// One array in NumPy's .npy format, versions 1 to 3.
namespace rush::numpy {

bool is_npy(Bytes bytes);

// Dense, row-major, in this machine's byte order, and with memory of its own.
Tensor read_npy(Bytes bytes);

// A tensor as a .npy file: preamble(), then elements(). Dense numbers are not copied.
class NpyBytes {
 public:
  explicit NpyBytes(const Tensor& tensor);

  Bytes preamble() const { return std::as_bytes(std::span(preamble_)); }
  Bytes elements() const {
    if (dense_.dtype == DType::kString) return std::as_bytes(std::span(strings_));
    return {dense_.data(), dense_.bytes()};
  }

 private:
  std::string preamble_;
  Tensor dense_;
  std::string strings_;
};

}  // namespace rush::numpy

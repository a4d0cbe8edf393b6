#pragma once

#include <string>
#include <string_view>

#include "base/tensor.h"

// The Python dict that describes a .npy file's array:
// {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }
namespace rush::numpy {

struct Header : TensorType {
  bool big_endian = false;
  bool fortran_order = false;
  // Of strings: how many characters each has room for, and whether those are UTF-32 or bytes.
  size_t width = 0;
  bool utf32 = false;

  size_t element_size() const { return width > 0 ? width * (utf32 ? 4 : 1) : dtype_size(dtype); }
};

// The shape is within the limits.
Header parse_header(std::string_view text);
// For a dense row-major array in this machine's byte order.
std::string format_header(const Header& header);

}  // namespace rush::numpy

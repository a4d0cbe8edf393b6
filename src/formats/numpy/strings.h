#pragma once

#include <string>

#include "base/mapped_file.h"
#include "formats/numpy/header.h"

// NumPy's strings all have one width, and are padded to it with zeros.
namespace rush::numpy {

// Of the header's shape, with the elements in the order in which they lie.
Tensor decode_strings(const Header& header, Bytes elements);
// Sets the header's width. Text becomes UTF-32, unless some of it is not UTF-8 and all stays bytes.
std::string encode_strings(const Tensor& dense, Header& header);

}  // namespace rush::numpy

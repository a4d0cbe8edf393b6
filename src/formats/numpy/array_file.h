#pragma once

#include <string>

#include "base/mapped_file.h"
#include "base/value.h"

// NumPy's files as values: .npy is a tensor, and .npz a dict of named tensors. The caller adds the
// path to errors.
namespace rush::numpy {

// The format is told by content. The result does not refer to the bytes.
ValuePtr read_arrays(Bytes bytes);
// The file appears whole or not at all.
void write_arrays(const Value& value, const std::string& path);

}  // namespace rush::numpy

#pragma once

#include <string_view>
#include <vector>

#include "formats/composer.h"

namespace rush::formats {

// NumPy's einsum, as views and matrix products, from left to right. As in PyTorch, an ellipsis that
// the result lacks is summed over.
ValueId einsum(Composer& c, std::string_view equation, const std::vector<ValueId>& operands);

}  // namespace rush::formats

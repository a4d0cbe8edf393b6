#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/composer.h"

namespace rush::formats {

// NumPy's einsum, as views and matrix products, from left to right. As in PyTorch, an ellipsis that
// the result lacks is summed over.
ValueId einsum(Composer& c, std::string_view equation, const std::vector<ValueId>& operands);

// For an equation that sums nothing of its one operand: the result's axis for each of that one's.
std::optional<Dims> einsum_places(std::string_view equation, size_t rank);

}  // namespace rush::formats

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rushlight::cli {

using Row = std::vector<std::string>;

// Lines of aligned columns. `alignment` has a '<' or a '>' for each column.
std::string format_table(const std::vector<Row>& rows, std::string_view alignment,
                         std::string_view indent = "");

}  // namespace rushlight::cli

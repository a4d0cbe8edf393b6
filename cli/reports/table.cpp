#include "reports/table.h"

#include <algorithm>

namespace rushlight::cli {
namespace {

size_t character_count(std::string_view utf8) {
  return static_cast<size_t>(std::ranges::count_if(
      utf8, [](char byte) { return static_cast<unsigned char>(byte) >> 6U != 2; }));
}

}  // namespace

std::string format_table(const std::vector<Row>& rows, std::string_view alignment,
                         std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), character_count(row[column]));
    }
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - character_count(row[column]), ' ');
      line += alignment[column] == '>' ? padding + row[column] : row[column] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

}  // namespace rushlight::cli

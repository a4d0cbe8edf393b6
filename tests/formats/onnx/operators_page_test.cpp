#include <gtest/gtest.h>

#include <string>

#include "formats/onnx/lowerings.h"

namespace rush::test {
namespace {

constexpr size_t kPageWidth = 100;

std::string operator_list() {
  std::string list;
  size_t line_start = 0;
  for (const formats::onnx::Lowering& lowering : formats::onnx::all_lowerings()) {
    const std::string item = fmt::format("`{}`", lowering.op_type);
    const bool wraps = list.size() - line_start + item.size() >= kPageWidth;
    if (!list.empty()) list += wraps ? '\n' : ' ';
    if (wraps) line_start = list.size();
    list += item;
  }
  return list;
}

TEST(OperatorsPage, ListsExactlyTheOperatorsThatAreSupported) {
  const MappedFile file(RUSH_SOURCE_DIR "/docs/operators.md");
  std::string page(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  std::erase(page, '\r');
  EXPECT_TRUE(page.find("\n\n" + operator_list() + "\n\n") != std::string::npos)
      << "Put this list in docs/operators.md:\n\n"
      << operator_list();
}

}  // namespace
}  // namespace rush::test

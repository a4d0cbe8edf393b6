#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/onnx/lowerings.h"
#include "formats/torch/aten/operator.h"

namespace rush::test {
namespace {

constexpr size_t kPageWidth = 100;

template <class Names>
std::string operator_list(const Names& names) {
  std::string list;
  size_t line_start = 0;
  for (const auto& name : names) {
    const std::string item = fmt::format("`{}`", name);
    const bool wraps = list.size() - line_start + item.size() >= kPageWidth;
    if (!list.empty()) list += wraps ? '\n' : ' ';
    if (wraps) line_start = list.size();
    list += item;
  }
  return list;
}

std::string read_page(const std::string& name) {
  const MappedFile file(RUSH_SOURCE_DIR "/docs/" + name);
  std::string page(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  std::erase(page, '\r');
  return page;
}

TEST(OperatorsPage, ListsExactlyTheOperatorsThatAreSupported) {
  std::vector<std::string_view> names;
  for (const formats::onnx::Lowering& lowering : formats::onnx::all_lowerings())
    names.emplace_back(lowering.op_type);
  const std::string list = operator_list(names);
  EXPECT_TRUE(read_page("operators.md").find("\n\n" + list + "\n\n") != std::string::npos)
      << "Put this list in docs/operators.md:\n\n"
      << list;
}

TEST(OperatorsPage, ListsExactlyThePyTorchOperatorsThatAreSupported) {
  std::map<std::string, std::set<std::string>> spaces;
  for (const std::string& schema : torch::list_schemas()) {
    const std::string name = schema.substr(0, schema.find('('));
    const size_t colons = name.find("::");
    spaces[name.substr(0, colons)].insert(name.substr(colons + 2));
  }
  std::string sections;
  for (const auto& [space, names] : spaces)
    sections += fmt::format("\n## `{}`\n\n{}\n", space, operator_list(names));
  const std::string page = read_page("pytorch-operators.md");
  EXPECT_TRUE(page.ends_with(sections) && page.find("\n## `") == page.size() - sections.size())
      << "End docs/pytorch-operators.md with this:\n"
      << sections;
}

}  // namespace
}  // namespace rush::test

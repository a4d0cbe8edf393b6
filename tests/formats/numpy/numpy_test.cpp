#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <random>
#include <string>

#include "base/error.h"
#include "formats/numpy/npy.h"
#include "rushlight/rushlight.hpp"

// tests/python/cli/test_arrays.py holds the format against NumPy itself.
namespace rush::numpy {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string npy_file(const std::string& header, const std::string& elements) {
  return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         elements;
}

Tensor read(const std::string& file) { return read_npy(std::as_bytes(std::span(file))); }

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  for (const char* header : {"{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2), }   \n",
                             R"({"shape":(1,2),"fortran_order":True,"descr":"u1"})",
                             "{'descr': '>u1', 'fortran_order': False, 'shape': (1L, 2L,)}"}) {
    const Tensor tensor = read(npy_file(header, "\7\11"));
    EXPECT_THAT(tensor.shape, ElementsAre(1, 2)) << header;
    EXPECT_THAT(tensor.to_ints(), ElementsAre(7, 9)) << header;
  }
}

TEST(Npy, RefusesBadHeadersBeforeTakingMemory) {
  const std::pair<const char*, const char*> cases[] = {
      {"{'descr': '<f4'}", "not NumPy's"},
      {"{'descr': '<f4', 'shape': (-1,)}", "not NumPy's"},
      {"{'descr': '<f4', 'shape': (99999999999999999999,)}", "not NumPy's"},
      {"{'descr': '<f4', 'shape': (4294967296, 4294967296)}", "limit"},
      {"{'descr': '<f8', 'shape': (60000000000,)}", sizeof(void*) < 8 ? "limit" : "cut off"},
      {"{'descr': '', 'shape': ()}", "not supported"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { read(npy_file(entry.first, "")); },
                ThrowsMessage<Error>(HasSubstr(entry.second)));
  }
}

TEST(Npy, RefusesEveryCutOffFile) {
  const std::string file = npy_file("{'descr': '<i2', 'shape': (2,)}", "abcd");
  for (size_t size = 6; size < file.size(); ++size) {
    EXPECT_THAT([&] { read(file.substr(0, size)); }, ThrowsMessage<Error>(HasSubstr("cut off")));
  }
}

class ArrayFile : public testing::Test {
 protected:
  using Value = rushlight::Value;

  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }

  const fs::path folder = testing::TempDir() + std::to_string(std::random_device()());
  const std::string path = (folder / "arrays").string();
  std::array<int16_t, 6> numbers = {0, 1, 2, 3, 4, 5};
};

TEST_F(ArrayFile, SavesAStridedTensorInRowMajorOrder) {
  Value::wrap(&numbers[2], {3, 2}, {-1, 3}).save(path);
  const Value loaded = Value::load(path);
  EXPECT_THAT(std::vector(loaded.shape().begin(), loaded.shape().end()), ElementsAre(3, 2));
  EXPECT_TRUE(std::ranges::equal(loaded.elements<int16_t>(), std::array{2, 5, 1, 4, 0, 3}));
}

TEST_F(ArrayFile, KeepsADictInOrder) {
  Value::dict({{Value::from_string("z"), Value::wrap(&numbers[4], {})},
               {Value::from_string("/a/b.npy"), Value::zeros(RUSH_BOOL, {0, 2})}})
      .save(path);
  const Value loaded = Value::load(path);
  ASSERT_EQ(loaded.item_count(), 2U);
  const rushlight::Value keys[] = {loaded.key(0), loaded.key(1)};
  const rushlight::Value items[] = {loaded.item(0), loaded.item(1)};
  EXPECT_EQ(keys[0].as_string(), "z");
  EXPECT_EQ(items[0].elements<int16_t>()[0], 4);
  EXPECT_EQ(keys[1].as_string(), "/a/b.npy");
  EXPECT_TRUE(items[1].elements<bool>().empty());
}

TEST_F(ArrayFile, AFailedSaveLeavesTheOldFileAndNothingElse) {
  const Value good = Value::wrap(numbers.data(), {6});
  good.save(path);
  const Value name = Value::from_string("x");
  for (const Value& bad : {Value::from_int(1), Value::zeros(RUSH_BFLOAT16, {1}),
                           Value::dict({{name, good}, {Value::from_string("y"), name}})}) {
    EXPECT_THAT([&] { bad.save(path); }, ThrowsMessage<rushlight::Error>(HasSubstr(path)));
    EXPECT_EQ(Value::load(path).element_count(), 6U);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  }
}

TEST_F(ArrayFile, ExplainsAPlaceThatCannotBeWritten) {
  const Value tensor = Value::wrap(numbers.data(), {6});
  EXPECT_THAT([&] { tensor.save(path + "/a.npy"); },
              ThrowsMessage<rushlight::Error>(HasSubstr("folder does not exist")));
  EXPECT_THAT([&] { tensor.save(folder.string()); },
              ThrowsMessage<rushlight::Error>(HasSubstr("names no file")));
}

}  // namespace
}  // namespace rush::numpy

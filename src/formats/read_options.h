#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace rush::formats {

struct ReadOptions {
  // Unless empty, the names of the values that take the place of the model's outputs.
  std::vector<std::string> outputs;
  // If set, it is asked for whatever lies in weight files, and none is opened. It fills `target`
  // from `offset` on in the file that the model calls `file`, or throws.
  std::function<void(const std::string& file, uint64_t offset, std::span<std::byte> target)>
      read_weights;
  // Whether the layers' large weights may stay where they are, as base/loan.h describes. The bytes
  // must then last until the graph is optimised.
  bool borrow_weights = false;
  // Unless empty, the caller's word for the content of the model and of its weight files.
  std::string content_key;
};

}  // namespace rush::formats

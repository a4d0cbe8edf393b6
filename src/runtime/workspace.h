#pragma once

#include <cstddef>
#include <memory>

namespace rush {

// A session's working memory: the arena, then each thread's scratch. All its plans share it.
class Workspace {
 public:
  // At least so many bytes, of any content.
  std::byte* reserve(size_t bytes);
  // Whether less than half of it was asked for since the last time.
  bool was_oversized();
  // Lets the memory go if no plan needs even half of it.
  void trim(size_t most_needed);

 private:
  std::shared_ptr<std::byte> memory_;
  size_t bytes_ = 0;
  size_t most_asked_ = 0;
};

}  // namespace rush

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace rush {

using Bytes = std::span<const std::byte>;

// A file's bytes, read-only. Copies share the mapping.
class MappedFile {
 public:
  // Explains a missing file, a folder or a lack of permission; the caller adds the path. What
  // cannot be mapped, such as a pipe, is read.
  explicit MappedFile(const std::string& path);

  Bytes bytes() const { return {memory_.get(), size_}; }

  // Says that `part` has been read, so that its pages stop counting as this process's memory and a
  // model is never held twice. The bytes stay readable.
  void release(Bytes part) const;

 private:
  std::shared_ptr<std::byte> memory_;
  size_t size_ = 0;
  bool mapped_ = false;
};

}  // namespace rush

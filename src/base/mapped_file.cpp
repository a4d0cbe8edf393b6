#include "base/mapped_file.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "base/paths.h"

#ifndef _WIN32
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#endif

namespace rush {
namespace {

namespace fs = std::filesystem;

// An endless stream must not take all memory.
constexpr size_t kLargestStream = size_t{2} << 30U;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_to_open(const fs::path& path, int reason) {
  if (reason == EACCES) {
    fail(ErrorKind::kNotFound, "permission to read it was denied. Make it readable for this user.");
  }
  if (reason != ENOENT && reason != ENOTDIR) {
    fail(ErrorKind::kNotFound, "it cannot be opened ({}). Check the path.",
         std::generic_category().message(reason));
  }
  std::error_code ignored;
  if (!path.is_relative()) fail(ErrorKind::kNotFound, "there is no such file. Check the path.");
  fail(ErrorKind::kNotFound, "there is no such file. Check the path, which is taken from {}.",
       quote(utf8_of(fs::current_path(ignored))));
}

File open_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    fail(ErrorKind::kNotFound, "this is a folder, not a file. Give the path of the file in it.");
  }
#ifdef _WIN32
  File file(_wfopen(path.c_str(), L"rb"));
#else
  File file(std::fopen(path.c_str(), "rb"));
#endif
  if (!file) fail_to_open(path, errno);
  return file;
}

std::vector<std::byte> read_to_end(std::FILE* file, size_t expected) {
  std::vector<std::byte> content(expected + 1);
  size_t size = std::fread(content.data(), 1, content.size(), file);
  while (size == content.size()) {
    if (size >= kLargestStream) {
      fail(ErrorKind::kLimit, "the stream is past the limit of 2 GB. Save it to a file first.");
    }
    content.resize(std::min(2 * size + 4096, kLargestStream));
    size += std::fread(content.data() + size, 1, content.size() - size, file);
  }
  if (std::ferror(file) != 0) fail(ErrorKind::kDevice, "reading it failed. Check the storage.");
  content.resize(size);
  return content;
}

#ifndef _WIN32
// The time of the last change of status is one that no program can set back.
std::optional<Digest> identity_of(std::FILE* file) {
  using namespace std::chrono_literals;
  struct stat status{};
  struct statvfs volume{};
  if (fstat(fileno(file), &status) != 0 || fstatvfs(fileno(file), &volume) != 0)
    return std::nullopt;
  // A system image gives each version of a file the same made-up times.
  if ((volume.f_flag & ST_RDONLY) != 0) return std::nullopt;
#ifdef __APPLE__
  const timespec written = status.st_mtimespec;
  const timespec changed = status.st_ctimespec;
#else
  const timespec written = status.st_mtim;
  const timespec changed = status.st_ctim;
#endif
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::seconds(changed.tv_sec) - std::chrono::nanoseconds(changed.tv_nsec);
  const auto tick = changed.tv_nsec == 0 ? 2000ms : 20ms;
  if (std::chrono::abs(age) <= tick) return std::nullopt;
  return Digest::of(status.st_dev, status.st_ino, status.st_size, written.tv_sec, written.tv_nsec,
                    changed.tv_sec, changed.tv_nsec);
}
#endif

}  // namespace

MappedFile::MappedFile(const std::string& path) {
  const fs::path native = path_of(path);
  const File file = open_file(native);
  std::error_code irregular;
  const uintmax_t size = fs::file_size(native, irregular);
  if (!irregular && size > PTRDIFF_MAX)
    fail(ErrorKind::kLimit, "it is too large for this processor's addresses. Use a smaller model.");
  size_ = irregular ? 0 : static_cast<size_t>(size);
#ifndef _WIN32
  void* base = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (base != MAP_FAILED) {
    memory_ = {static_cast<std::byte*>(base), [size = size_](std::byte* p) { munmap(p, size); }};
    mapped_ = true;
    identity_ = identity_of(file.get());
    return;
  }
#endif
  const auto content = std::make_shared<std::vector<std::byte>>(read_to_end(file.get(), size_));
  memory_ = {content, content->data()};
  size_ = content->size();
}

void MappedFile::prefer_huge_pages() const {
#ifdef MADV_HUGEPAGE
  if (mapped_) madvise(memory_.get(), size_, MADV_HUGEPAGE);
#endif
}

void MappedFile::release([[maybe_unused]] Bytes part) const {
#ifndef _WIN32
  if (!mapped_ || part.empty()) return;
  const auto offset = static_cast<size_t>(part.data() - memory_.get());
  // Touching one page may map its neighbours too, and with them pages that were released before.
  constexpr size_t kMappedAtOnce = size_t{2} << 20U;
  const size_t lead = offset % kMappedAtOnce;
  madvise(memory_.get() + offset - lead, part.size() + lead, MADV_DONTNEED);
#endif
}

void copy_out(const MappedFile* file, Bytes part, std::byte* target) {
  constexpr size_t kPiece = size_t{2} << 20U;
  constexpr size_t kWorthReleasing = 4096;
  while (!part.empty()) {
    const Bytes piece = part.first(std::min(part.size(), kPiece));
    target = std::copy_n(piece.data(), piece.size(), target);
    if (file != nullptr && piece.size() >= kWorthReleasing) file->release(piece);
    part = part.subspan(piece.size());
  }
}

}  // namespace rush

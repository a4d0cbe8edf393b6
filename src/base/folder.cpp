#include "base/folder.h"

#include <memory>
#include <string_view>

#ifdef _WIN32
#include <io.h>
#else
#include <dirent.h>
#endif

namespace rush {

std::vector<std::filesystem::path> paths_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
#ifdef _WIN32
  if (folder.empty()) return paths;  // The pattern would list the current one.
  _wfinddata64_t entry{};
  const intptr_t listing = _wfindfirst64((folder / L"*").c_str(), &entry);
  if (listing == -1) return paths;
  const auto close_listing = [](const intptr_t* handle) { _findclose(*handle); };
  const std::unique_ptr<const intptr_t, decltype(close_listing)> closer(&listing, close_listing);
  do {
    const std::wstring_view name = entry.name;
    if (name != L"." && name != L"..") paths.push_back(folder / name);
  } while (_wfindnext64(listing, &entry) == 0);
#else
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(opendir(folder.c_str()),
                                                              close_listing);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") paths.push_back(folder / name);
  }
#endif
  return paths;
}

void remove_with_content(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(std::filesystem::symlink_status(path, ignored))) {
    for (const std::filesystem::path& inner : paths_in(path)) remove_with_content(inner);
  }
  std::filesystem::remove(path, ignored);
}

}  // namespace rush

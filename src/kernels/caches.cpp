#include "kernels/caches.h"

#include <algorithm>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <unistd.h>
#endif

namespace rush::kernels {
namespace {

// Android tells no sizes, and its larger cores have this much or more.
constexpr int64_t kUsualCacheBytes = int64_t{512} << 10;
constexpr int64_t kLeastCacheBytes = int64_t{256} << 10;
constexpr int64_t kMostCacheBytes = int64_t{2} << 20;

// Not positive if it is unknown.
int64_t stated_cache_bytes() {
#if defined(__APPLE__)
  const auto number = [](const char* name) {
    int64_t value = 0;
    size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
  };
  return number("hw.perflevel0.l2cachesize") /
         std::max<int64_t>(number("hw.perflevel0.cpusperl2"), 1);
#elif defined(_SC_LEVEL2_CACHE_SIZE)
  return sysconf(_SC_LEVEL2_CACHE_SIZE);
#else
  return 0;
#endif
}

}  // namespace

int64_t cache_floats() {
  static const int64_t kStated = stated_cache_bytes();
  return std::clamp(kStated > 0 ? kStated : kUsualCacheBytes, kLeastCacheBytes, kMostCacheBytes) /
         int64_t{sizeof(float)};
}

}  // namespace rush::kernels

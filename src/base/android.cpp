#include "base/android.h"

#include <algorithm>
#include <cstdlib>

#include "base/limits.h"

#ifdef __ANDROID__
#include <dlfcn.h>
#endif

namespace rush {
namespace {

template <class Function>
bool look_up(FindFunction find, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(find(name));
  return function != nullptr;
}

}  // namespace

void* find_android_function([[maybe_unused]] const char* name) {
#ifdef __ANDROID__
  static void* const library = dlopen("libandroid.so", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, name) : nullptr;
#else
  return nullptr;
#endif
}

PerformanceHint::PerformanceHint(FindFunction find) {
  void* (*get_manager)() = nullptr;
  if (look_up(find, "APerformanceHint_getManager", get_manager) &&
      look_up(find, "APerformanceHint_createSession", create_) &&
      look_up(find, "APerformanceHint_updateTargetWorkDuration", set_target_) &&
      look_up(find, "APerformanceHint_reportActualWorkDuration", report_) &&
      look_up(find, "APerformanceHint_closeSession", close_)) {
    manager_ = get_manager();
    threads_.reserve(limits::kThreads);
  }
}

PerformanceHint::~PerformanceHint() {
  if (session_ != nullptr) close_(session_);
}

// A session's threads are fixed. An app that calls from a pool of its own soon has them all in it.
void PerformanceHint::report(std::span<const int32_t> threads, int64_t target, int64_t actual) {
  if (manager_ == nullptr || target <= 0 || actual <= 0) return;
  if (threads_.size() + threads.size() > size_t{limits::kThreads}) threads_.clear();
  const size_t known = threads_.size();
  for (const int32_t thread : threads) {
    if (std::ranges::count(threads_, thread) == 0) threads_.push_back(thread);
  }
  if (threads_.size() != known) {
    if (session_ != nullptr) close_(session_);
    session_ = create_(manager_, threads_.data(), threads_.size(), target_ = target);
    if (session_ == nullptr && known > 0) {  // one of the earlier threads may have ended
      threads_.assign(threads.begin(), threads.end());
      session_ = create_(manager_, threads_.data(), threads_.size(), target);
    }
    // Many phones have the functions and refuse every session.
    if (session_ == nullptr) manager_ = nullptr;
  }
  if (session_ == nullptr) return;
  // A learnt period wavers, and each change is a call to another process.
  if (std::abs(target - target_) > target_ / 8) set_target_(session_, target_ = target);
  report_(session_, actual);
}

std::optional<int> thermal_status(FindFunction find) {
  void* (*acquire)() = nullptr;
  int (*get_status)(void*) = nullptr;
  void (*give_back)(void*) = nullptr;
  if (!look_up(find, "AThermal_acquireManager", acquire) ||
      !look_up(find, "AThermal_getCurrentThermalStatus", get_status) ||
      !look_up(find, "AThermal_releaseManager", give_back))
    return std::nullopt;
  void* const manager = acquire();
  if (manager == nullptr) return std::nullopt;
  const int status = get_status(manager);
  give_back(manager);
  return status >= 0 ? std::optional(status) : std::nullopt;
}

}  // namespace rush

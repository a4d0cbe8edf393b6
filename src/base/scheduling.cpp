#include "base/scheduling.h"

#include <algorithm>
#include <cerrno>
#include <ctime>

#if defined(_WIN32)
#include <windows.h>
#else
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#endif
#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace rush {

void relax() {
#if defined(__x86_64__) || defined(_M_X64)
  _mm_pause();
#elif defined(__aarch64__) || defined(__arm__)
  __asm__ volatile("yield");
#endif
}

#ifndef _WIN32
namespace {

std::optional<int64_t> read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace

std::optional<int64_t> own_processor_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
int64_t process_processor_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID).value_or(0); }
#endif

#if defined(__linux__)

namespace {

// On Linux each thread has its own, and 0 names the calling one.
std::optional<int> priority_of(pid_t thread) {
  if (sched_getscheduler(thread) == SCHED_IDLE) return kIdlePriority;
  errno = 0;
  const int priority = getpriority(PRIO_PROCESS, thread);
  return errno == 0 ? std::optional(priority) : std::nullopt;
}

// A program that was started under `nice` is meant to stay there, with all its threads.
const int kStartingPriority = priority_of(getpid()).value_or(0);

CoreSet cores_of(pid_t thread) {
  cpu_set_t mask;
  if (sched_getaffinity(thread, sizeof mask, &mask) != 0) return core_layout().all;
  CoreSet cores;
  for (int core = 0, left = CPU_COUNT(&mask); left > 0; ++core) {
    if (!CPU_ISSET(core, &mask)) continue;
    cores.set(core);
    --left;
  }
  return cores;
}

}  // namespace

SystemThread SystemThread::current() {
  SystemThread thread;
  thread.id_ = static_cast<int32_t>(syscall(SYS_gettid));
  clockid_t clock = 0;
  if (pthread_getcpuclockid(pthread_self(), &clock) == 0) thread.clock_ = clock;
  return thread;
}

std::optional<int64_t> SystemThread::processor_time() const {
  return clock_ != 0 ? read_clock(clock_) : std::nullopt;
}

void SystemThread::confine_to(const CoreSet& cores) const {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (size_t core = 0, left = cores.count(); left > 0; ++core) {
    if (!cores[core]) continue;
    CPU_SET(core, &mask);
    --left;
  }
  sched_setaffinity(id_, sizeof mask, &mask);
}

std::optional<int> own_priority() { return priority_of(0); }
bool set_own_priority(int priority) { return setpriority(PRIO_PROCESS, 0, priority) == 0; }
CoreSet own_cores() { return cores_of(0); }
CoreSet process_cores() { return cores_of(0) | cores_of(getpid()); }
int own_core() { return sched_getcpu(); }
void set_own_quality(Mode /*mode*/) {}

std::optional<int64_t> own_page_faults() {
  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) return std::nullopt;
  return usage.ru_minflt + usage.ru_majflt;
}

// Android allows a thread to raise its priority again. Desktop Linux mostly does not.
void become_worker() {
  SystemThread::current().confine_to(process_cores());
  const int wanted = std::max(std::min(kStartingPriority, priority_of(getpid()).value_or(0)), 0);
  if (own_priority().value_or(0) <= wanted) return;
  const sched_param none{};
  sched_setscheduler(0, SCHED_OTHER, &none);
  set_own_priority(wanted);
}

#else

SystemThread SystemThread::current() { return {}; }
std::optional<int64_t> SystemThread::processor_time() const { return std::nullopt; }
void SystemThread::confine_to(const CoreSet& /*cores*/) const {}
CoreSet own_cores() { return core_layout().all; }
CoreSet process_cores() { return core_layout().all; }
int own_core() { return -1; }
std::optional<int64_t> own_page_faults() { return std::nullopt; }
void become_worker() { set_own_quality(Mode::kBalanced); }

#endif

#if defined(__APPLE__)

std::optional<int> own_priority() {
  const qos_class_t quality = qos_class_self();
  return quality == QOS_CLASS_BACKGROUND ? 19 : quality == QOS_CLASS_UTILITY ? 10 : 0;
}

bool set_own_priority(int priority) {
  const qos_class_t quality = priority > 10  ? QOS_CLASS_BACKGROUND
                              : priority > 0 ? QOS_CLASS_UTILITY
                                             : QOS_CLASS_DEFAULT;
  return pthread_set_qos_class_self_np(quality, 0) == 0;
}

void set_own_quality(Mode mode) {
  constexpr qos_class_t kByMode[] = {QOS_CLASS_USER_INTERACTIVE, QOS_CLASS_USER_INITIATED,
                                     QOS_CLASS_UTILITY};
  pthread_set_qos_class_self_np(kByMode[static_cast<size_t>(mode)], 0);
}

#elif defined(_WIN32)

// A new thread there has normal priority, whichever made it.
std::optional<int> own_priority() {
  return std::clamp(-5 * GetThreadPriority(GetCurrentThread()), -20, 19);
}

bool set_own_priority(int priority) {
  return SetThreadPriority(GetCurrentThread(), -std::min((priority + 4) / 5, 2)) != 0;
}

void set_own_quality(Mode /*mode*/) {}

// Its clocks tick too coarsely for one run.
std::optional<int64_t> own_processor_time() { return std::nullopt; }

int64_t process_processor_time() {
  FILETIME unused, kernel, user;
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
  const auto ticks = [](FILETIME time) {
    return int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
  };
  return (ticks(kernel) + ticks(user)) * 100;
}

#elif !defined(__linux__)

std::optional<int> own_priority() { return std::nullopt; }
bool set_own_priority(int /*priority*/) { return false; }
void set_own_quality(Mode /*mode*/) {}

#endif

}  // namespace rush

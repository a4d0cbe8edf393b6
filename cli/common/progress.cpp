#include "common/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "common/text.h"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace rushlight::cli {
namespace {

volatile std::sig_atomic_t pending_signal = 0;

void defer_signal(int number) {
  pending_signal = number;
  static_cast<void>(std::signal(number, SIG_DFL));
}

// One that is ignored, as in a job in the background, stays so.
void handle_interrupts(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) {
    if (std::signal(number, handler) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
  }
}

bool notes_go_to_terminal() {
#ifdef _WIN32
  return _isatty(_fileno(stderr)) != 0;
#else
  return isatty(STDERR_FILENO) != 0;
#endif
}

}  // namespace

void ProgressLine::show(std::string_view stage, size_t done, size_t total) {
  const bool rewrites = notes_go_to_terminal();
  const bool is_new = stage != stage_;
  const bool is_due = since_shown_.milliseconds() > (rewrites ? 100 : 5000);
  if (is_new || (total > 1 && (is_due || done == total))) {
    if (is_new) end_note_in_place();
    stage_ = stage;
    since_shown_ = {};
    const std::string text = total > 1 ? fmt::format("{}: {} of {}", stage, done, total) : stage_;
    if (!rewrites) return note(text);
    constexpr size_t kBarWidth = 24;
    const std::string bar(total > 1 ? std::min(done, total) * kBarWidth / total : 0, '#');
    note_in_place(total > 1 ? fmt::format("[{:<{}}] {}", bar, kBarWidth, text) : text);
  }
  if (done == total || total == 1) end_note_in_place();
}

DeferredInterrupt::DeferredInterrupt() { handle_interrupts(defer_signal); }

DeferredInterrupt::~DeferredInterrupt() {
  handle_interrupts(SIG_DFL);
  if (is_pending()) static_cast<void>(std::raise(pending_signal));
}

bool DeferredInterrupt::is_pending() { return pending_signal != 0; }

}  // namespace rushlight::cli

#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace rushlight::cli {

// The work could not be done: exit code 1. The message says what, where and what to do.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The command line is wrong whatever the files hold: exit code 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Kind = Failure, class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> format, const Args&... args) {
  throw Kind(fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace rushlight::cli

// Streams of frames, the evaluator and the tuner, in C++20. rushlight.h states each contract, and
// rushlight.hpp the conventions.
#ifndef RUSHLIGHT_LATENCY_HPP
#define RUSHLIGHT_LATENCY_HPP

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rushlight/rushlight.hpp"

namespace rushlight {

// NOLINTBEGIN(readability-redundant-member-init): as in ModelOptions.

// See rush_stream_options. Any may be empty; none may throw, or destroy the stream.
struct StreamCallbacks {
  // The session has the frame's outputs.
  std::function<void(void* frame)> on_result{};
  std::function<void(void* frame, const Error& error)> on_error{};
  std::function<void(void* frame, bool was_dropped)> on_release{};
};

// See rush_conditions.
struct Conditions {
  std::string method{};
  Value arguments{};
  Value keywords{};
  double fps = 0;
  int32_t busy_threads = 0;
  int32_t nice = 0;
  bool cold_cache = false;
};

// See rush_bench_options.
struct BenchOptions {
  int32_t warmup = 0;
  int32_t runs = 0;
  double min_repeat_ms = 0;
  int32_t repeats = 0;
};

// See rush_tune_options. What `progress` throws ends the work, and reaches tune's caller.
struct TuneOptions {
  double budget_seconds = 0;
  std::string destination{};
  std::function<void(std::string_view stage, size_t done, size_t total)> progress{};
};

// NOLINTEND(readability-redundant-member-init)

// Runs a session on the latest frame that was submitted. Its end hands back every frame.
class Stream {
 public:
  Stream(Session& session, StreamCallbacks callbacks) : callbacks_(std::move(callbacks)) {
    auto raw = detail::sized<rush_stream_options>();
    raw.on_result = tell_result;
    raw.on_release = tell_release;
    raw.context = &callbacks_;
    check(rush_stream_open(session.get(), &raw, &handle_));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { rush_stream_release(handle_); }
  rush_stream* get() const noexcept { return handle_; }

  // From any thread. `inputs` is a dict by name, or the first input itself.
  void submit(const Value& inputs, void* frame = nullptr) const {
    check(rush_stream_submit(handle_, inputs.get(), frame));
  }
  void flush() const { check(rush_stream_flush(handle_)); }

 private:
  static void tell_result(void* context, void* frame, rush_status status,
                          rush_session* /*session*/) {
    const auto& told = *static_cast<const StreamCallbacks*>(context);
    if (status == RUSH_OK && told.on_result) {
      told.on_result(frame);
    } else if (status != RUSH_OK && told.on_error) {
      told.on_error(frame, Error(status, rush_last_error()));
    }
  }
  static void tell_release(void* context, void* frame, int was_dropped) {
    if (const auto& told = *static_cast<const StreamCallbacks*>(context); told.on_release) {
      told.on_release(frame, was_dropped != 0);
    }
  }

  StreamCallbacks callbacks_;
  rush_stream* handle_ = nullptr;
};

namespace detail {

inline rush_conditions raw_conditions(const Conditions& conditions) {
  auto raw = sized<rush_conditions>();
  raw.method = conditions.method.empty() ? nullptr : conditions.method.c_str();
  raw.arguments = conditions.arguments.get();
  raw.keywords = conditions.keywords.get();
  raw.fps = conditions.fps;
  raw.busy_threads = conditions.busy_threads;
  raw.nice = conditions.nice;
  raw.cold_cache = conditions.cold_cache ? 1 : 0;
  return raw;
}

}  // namespace detail

// A dict; see rush_session_bench.
inline Value bench(Session& session, const Conditions& conditions = {},
                   const BenchOptions& options = {}) {
  const rush_conditions under = detail::raw_conditions(conditions);
  auto raw = detail::sized<rush_bench_options>();
  raw.warmup = options.warmup;
  raw.runs = options.runs;
  raw.min_repeat_ms = options.min_repeat_ms;
  raw.repeats = options.repeats;
  return Value::adopt(
      detail::receive<rush_value*>(rush_session_bench, session.get(), &under, &raw));
}

// A dict; see rush_session_tune.
inline Value tune(Session& session, const Conditions& conditions = {},
                  const TuneOptions& options = {}) {
  struct Listener {
    const TuneOptions* options;
    std::exception_ptr failure;
  } listener{&options, nullptr};
  const rush_conditions under = detail::raw_conditions(conditions);
  auto raw = detail::sized<rush_tune_options>();
  raw.budget_seconds = options.budget_seconds;
  raw.destination = options.destination.empty() ? nullptr : options.destination.c_str();
  raw.context = &listener;
  raw.progress = [](void* context, const char* stage, size_t done, size_t total) {
    auto& self = *static_cast<Listener*>(context);
    try {
      if (self.options->progress) {
        self.options->progress(stage, done, total);
      }
      return RUSH_OK;
    } catch (...) {
      self.failure = std::current_exception();
      return RUSH_CANCELLED;
    }
  };
  rush_value* report = nullptr;
  const rush_status status = rush_session_tune(session.get(), &under, &raw, &report);
  if (status != RUSH_OK && listener.failure) {
    std::rethrow_exception(listener.failure);
  }
  check(status);
  return Value::adopt(report);
}

}  // namespace rushlight

#endif

#pragma once

#include <atomic>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "api/model_handle.h"
#include "runtime/session.h"

// NOLINTBEGIN(readability-identifier-naming): the C ABI names it.
struct rush_session {
  explicit rush_session(const rush_model& model)
      : session(model.model, {.tuning = model.tuning}),
        sample(model.sample),
        tuning(model.tuning) {}

  rush::Session session;
  rush::Digest sample;
  std::shared_ptr<const rush::Tuning> tuning;
  // The steps' shapes as text, made when first asked for.
  mutable std::vector<std::string> shape_texts;

  // A stream holds a reference, and has the session to itself.
  std::atomic<int> references = 1;
  std::atomic<bool> has_stream = false;
  std::atomic<std::thread::id> stream_thread;
};
// NOLINTEND(readability-identifier-naming)

namespace rush::api {

void release_session(rush_session* handle);

// Errors from a session name its model.
template <class Handle, class Body>
rush_status with_session(Handle* handle, const Body& body) {
  return guarded([&] {
    auto& session = require(handle, "session")->session;
    at_place(session.model().name(), [&] {
      if (handle->has_stream && handle->stream_thread != std::this_thread::get_id()) {
        fail(ErrorKind::kBadInput,
             "a stream is using this session. Close the stream first, or make another session.");
      }
      body(session);
    });
  });
}

// Of a call. Either handle may be null.
std::span<const ValuePtr> arguments_of(const rush_value* handle);
const Dict& keywords_of(const rush_value* handle);

}  // namespace rush::api

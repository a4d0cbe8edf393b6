#include "api/session_handle.h"
#include "runtime/stream.h"

namespace rush::api {
namespace {

rush_status status_of(const std::exception_ptr& failure) {
  return guarded([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

void end_stream_on(rush_session* session) {
  session->stream_thread = std::thread::id();
  session->has_stream = false;
  release_session(session);
}

Stream::Callbacks callbacks_of(const rush_stream_options& theirs, rush_session* session) {
  return {.on_result =
              [=](void* frame, const std::exception_ptr& failure) {
                session->shape_texts.clear();
                if (theirs.on_result != nullptr)
                  theirs.on_result(theirs.context, frame, status_of(failure), session);
              },
          .on_release =
              [=](void* frame, bool was_dropped) {
                if (theirs.on_release != nullptr)
                  theirs.on_release(theirs.context, frame, was_dropped ? 1 : 0);
              },
          .on_start = [=] { session->stream_thread = std::this_thread::get_id(); },
          .on_end = [=] { end_stream_on(session); }};
}

}  // namespace
}  // namespace rush::api

using namespace rush;       // NOLINT(google-build-using-namespace)
using namespace rush::api;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-identifier-naming): the C ABI names it.
struct rush_stream {
  Stream stream;
};
// NOLINTEND(readability-identifier-naming)

rush_status rush_stream_open(rush_session* session, const rush_stream_options* options,
                             rush_stream** stream) {
  return with_session(session, [&](Session& s) {
    require(stream, "stream");
    const rush_stream_options theirs = read_struct(options, "options");
    if (session->has_stream.exchange(true))
      fail(ErrorKind::kBadInput, "this session has a stream already. Make another session.");
    ++session->references;
    try {
      *stream = new rush_stream{{s, callbacks_of(theirs, session)}};
    } catch (...) {
      end_stream_on(session);
      throw;
    }
  });
}

rush_status rush_stream_submit(rush_stream* stream, rush_value* inputs, void* frame) {
  return guarded(
      [&] { require(stream, "stream")->stream.submit(require(inputs, "inputs")->value, frame); });
}

rush_status rush_stream_flush(rush_stream* stream) {
  return guarded([&] { require(stream, "stream")->stream.flush(); });
}

void rush_stream_release(rush_stream* stream) { delete stream; }

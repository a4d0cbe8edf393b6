#include "base/interruption.h"

#include "base/error.h"

namespace rush {

void Interruption::give_up() const {
  if (is_requested_.load(std::memory_order_relaxed))
    fail(ErrorKind::kCancelled, "the run was cancelled.");
  fail(ErrorKind::kCancelled,
       "the run passed its deadline of {:g} ms. Allow it longer, or give it a smaller input.",
       in_milliseconds(time_limit_));
}

}  // namespace rush

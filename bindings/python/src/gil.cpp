#include "gil.h"

#include <chrono>
#include <thread>

namespace rushlight::python {
namespace {

struct ParkUnlessDismissed {
  bool dismissed = false;

  ~ParkUnlessDismissed() {
    if (dismissed) return;
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
};

}  // namespace

// Before 3.14, an exiting interpreter ends a thread that asks for the GIL by unwinding its stack,
// which aborts at the first noexcept frame. Park the thread instead, as later versions do.
void ReleasedGil::take_back(PyThreadState* state) {
  ParkUnlessDismissed guard;
  PyEval_RestoreThread(state);
  guard.dismissed = true;
}

}  // namespace rushlight::python

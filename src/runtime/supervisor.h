#pragma once

#include <cstdint>

#include "base/android.h"
#include "runtime/engine.h"
#include "runtime/pacer.h"
#include "runtime/run_log.h"
#include "runtime/workbench.h"

namespace rush {

// What surrounds each of a session's runs: the thread that it takes place on, the workers' sleep
// until the next, and the record of where its time went.
class Supervisor {
 public:
  Supervisor(const Engine& engine, Workbench& bench);

  // `shapes` stands for those of the run's inputs. The body may be called on another thread.
  template <class Body>
  void run(uint64_t shapes, const Body& body) {
    supervise(shapes, {[](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body});
  }

  void set_period(int64_t period) { pacer_.set_period(period); }
  RunLog& log() { return log_; }

 private:
  void supervise(uint64_t shapes, Errand body);
  void perform(Errand body, int64_t start, RunRecord* record);
  void hint(int64_t duration);

  const Engine& engine_;
  Workbench& bench_;
  Pacer pacer_;
  PerformanceHint hint_;
  RunLog log_;
  Vigil next_;
  uint64_t runs_ = 0;
  uint64_t shapes_ = 0;
  int64_t last_duration_ = 0;
  int64_t last_end_ = 0;
};

}  // namespace rush

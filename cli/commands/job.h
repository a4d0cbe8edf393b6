#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/measure.h"
#include "inputs/feed.h"
#include "options.h"
#include "reports/reports.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

Model load_model(const Options& options);

// What every command starts from: a loaded model, a session, and the files given for its inputs.
// Times are in milliseconds.
class Job {
 public:
  explicit Job(const Options& options);

  // Leaves the other outputs out of all that follows.
  void select(size_t output);
  // Binds the inputs and plans for them, unless there is a --method. Returns the outputs, with the
  // shapes of tensors.
  std::vector<Signature> prepare();
  // The tensors in the latest run's outputs; see tensors_of.
  std::vector<NamedTensor> results() const;
  // Makes up the inputs that are missing, and binds them all.
  void complete_inputs();
  // Does that, and returns what the library is to measure.
  Conditions staged();
  // Does that, and runs until warm.
  void warm_up();
  double timed_run();

  Setup setup() const;
  // All that was read, and so must not be written.
  std::vector<std::string> sources() const;
  double load_time() const { return load_time_; }
  const Model& model() const { return model_; }
  Session& session() { return session_; }
  Feed& feed() { return feed_; }

 private:
  Job(const Options& options, Stopwatch since_start);
  void bind();
  void run();

  const Options* options_;
  Model model_;
  double load_time_;
  Session session_;
  Feed feed_;
  std::vector<size_t> selected_;
  // Of a --method, which is called rather than run.
  bool calls_;
  Value keywords_;
  Value result_;
};

// How often to repeat a run: as often as was asked, or else for a while.
struct Repeats {
  size_t fewest;
  size_t most;
  double time;

  template <class Body>
  void perform(std::optional<int> asked, const Body& body) const {
    const Stopwatch watch;
    const auto wants_more = [&](size_t done) {
      if (asked) return done < static_cast<size_t>(*asked);
      return done < fewest || (done < most && watch.milliseconds() < time);
    };
    for (size_t done = 0; wants_more(done); ++done) body();
  }
};

void warn_unless_optimised();

}  // namespace rushlight::cli

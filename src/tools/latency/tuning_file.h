#pragma once

// The JSON that `tune` writes and a load takes. docs/latency.md gives its form.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/mapped_file.h"
#include "runtime/runnable.h"
#include "runtime/tuning.h"

namespace rush::tools {

// Of a file's size and a few stretches of it: reading it all would slow every load.
Digest sample_of(Bytes model_file);

// What a tuning was measured on, and holds for.
struct TuningSubject {
  static TuningSubject of(const Runnable& model, const Digest& sample);

  std::string model;
  std::string processor;
  int threads = 0;
};

std::string write_tuning(const Tuning& tuning, const TuningSubject& subject);

struct TuningFile {
  std::shared_ptr<const Tuning> tuning;  // null if there is an objection
  std::string objection;
};
// Throws unless it is a tuning file.
TuningFile read_tuning(std::string_view text, const TuningSubject& subject);

}  // namespace rush::tools

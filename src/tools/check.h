#pragma once

// Finds where a model first departs from a reference, and where its NaN comes from.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/interruption.h"
#include "runtime/model.h"
#include "runtime/tuning.h"
#include "tools/compare.h"

namespace rush::tools {

// The C ABI explains each kind, and has these numbers.
struct Finding : Comparison {
  enum class Kind : uint8_t { kAgreement, kDifference, kFlip, kNan, kInnerNan };

  Kind kind = Kind::kAgreement;
  std::string value;
  Origin origin;            // empty for an input
  uint64_t repetition = 0;  // how often the run had made the value before
};

struct Check {
  double tolerance = 0;
  uint64_t compared = 0;
  uint64_t flipped = 0;
  std::vector<Finding> findings;
};

struct CheckOptions {
  double tolerance = 0;  // 0 goes by the model's least precise type
  // For copies of values. Past it, both models run again for the values that did not fit.
  size_t spare_bytes = size_t{256} << 20;
  std::shared_ptr<const Tuning> tuning = nullptr;  // the model's
};

// The two must come from one file, with the same outputs and seed. `inputs` go by name. A PyTorch
// model is compared piece by piece, as far as both take the same path.
Check check_model(const std::shared_ptr<const Runnable>& model,
                  const std::shared_ptr<const Runnable>& reference, const Dict& inputs,
                  const CheckOptions& options);

// One graph of a run, from its `skip`-th value on.
struct RecordPart {
  size_t piece;
  uint64_t skip;
};
// These two do the same in halves, for a model that runs on another machine.
ValuePtr record_values(const std::shared_ptr<const Runnable>& model, const Dict& inputs,
                       RecordPart part, Interruption& interruption,
                       const std::shared_ptr<const Tuning>& tuning);
Check check_records(const std::function<ValuePtr(RecordPart)>& read,
                    const std::shared_ptr<const Runnable>& reference, const Dict& inputs,
                    double tolerance);

// Gives one finding: an agreement or a difference.
Check check_value(const Value& actual, const Value& expected, double tolerance);

}  // namespace rush::tools

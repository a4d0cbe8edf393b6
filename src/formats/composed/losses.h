#pragma once

#include <optional>

#include "formats/composer.h"

namespace rush::formats {

struct LossOptions {
  enum class Reduction : uint8_t { kNone, kSum, kWeightedMean };

  Reduction reduction = Reduction::kWeightedMean;
  ValueId class_weights = kAbsent;
  std::optional<int64_t> ignored_class;
};

// From logarithms of probabilities [batch, classes, ...] and the true classes [batch, ...].
ValueId negative_log_likelihood(Composer& c, ValueId logarithms, ValueId classes,
                                const LossOptions& options);

}  // namespace rush::formats

#include "runtime/tuning.h"

#include "base/error.h"
#include "base/shape.h"

namespace rush {

StepName StepName::of(const Origin& origin, const Dims& input, const Dims& output) {
  return {printable(origin.name), printable(origin.operation),
          to_string(input) + " -> " + to_string(output)};
}

}  // namespace rush

#include "results/summary.h"

#include <algorithm>
#include <limits>

namespace rushlight::cli {

OutputSummary summarise(const NamedTensor& output) {
  constexpr size_t kMostListed = 10;
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  OutputSummary summary{signature_of(output.name, output.tensor), {kNone, kNone, kNone}, {}, {}};
  if (summary.signature.dtype == RUSH_STRING) {
    const std::vector<std::string_view> texts = output.tensor.as_strings();
    for (size_t index = 0; index < std::min(texts.size(), kMostListed); ++index) {
      summary.strings.emplace_back(texts[index]);
    }
    summary.has_more_strings = texts.size() > kMostListed;
    return summary;
  }
  const Numbers numbers(output.tensor);
  summary.statistics = measure(numbers, numbers.size());
  for (size_t index = 0; numbers.size() <= kMostListed && index < numbers.size(); ++index) {
    summary.values.push_back(numbers[index]);
  }
  return summary;
}

}  // namespace rushlight::cli

// Strings and n-grams.

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "formats/onnx/lowerings.h"
#include "ops/ngrams.h"
#include "ops/strings.h"

namespace rush::formats::onnx {
namespace {

using ops::LetterCase;

Outputs string_concat(NodeContext& node) {
  return {node.add<ops::StringConcat>({node.input(0), node.input(1)})};
}

Outputs string_split(NodeContext& node) {
  auto split = std::make_unique<ops::StringSplit>();
  split->delimiter = node.text("delimiter", "");
  split->most_splits = node.integer("maxsplit", -1);
  return node.add(std::move(split), {node.input(0)}, 2);
}

Outputs string_normalizer(NodeContext& node) {
  const std::string_view locale = node.text("locale", "");
  const std::string_view language = locale.substr(0, locale.find_first_of("_-."));
  const ops::StringNormalizer::Options options{
      .result = node.choose<LetterCase>("case_change_action", {{"NONE", LetterCase::kUnchanged},
                                                               {"LOWER", LetterCase::kLower},
                                                               {"UPPER", LetterCase::kUpper}}),
      .comparison = node.flag("is_case_sensitive") ? LetterCase::kUnchanged : LetterCase::kLower,
      .turkic = language == "tr" || language == "az"};
  return {node.add<ops::StringNormalizer>({node.input(0)}, options, node.texts("stopwords"))};
}

// The pool lists all n-grams of one token, then all of two, and so on.
void add_ngrams(NodeContext& node, const Dims& columns, ops::CountNgrams& counter) {
  const int64_t shortest = node.integer("min_gram_length");
  const int64_t longest = node.integer("max_gram_length");
  if (shortest < 1 || longest < shortest)
    fail(ErrorKind::kDamaged, "its n-grams have from {} to {} tokens.", shortest, longest);
  Dims pool = node.integers("pool_int64s");
  const Names words = node.texts("pool_strings");
  if (!pool.empty() && !words.empty()) fail(ErrorKind::kDamaged, "it has two pools.");
  for (const std::string_view word : words) pool.push_back(counter.token_for(word));
  Dims starts = node.integers("ngram_counts");
  starts.push_back(std::ssize(pool));
  if (starts[0] < 0 || !std::ranges::is_sorted(starts))
    fail(ErrorKind::kDamaged, "its \"ngram_counts\" do not fit its pool of {} tokens.",
         pool.size());
  size_t index = 0;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    for (int64_t at = starts[length - 1]; at < starts[length]; at += length, ++index) {
      if (at + length > starts[length] || index >= columns.size())
        fail(ErrorKind::kDamaged, "its pool does not hold a whole n-gram for each of {} indexes.",
             columns.size());
      if (length >= shortest && length <= longest)
        counter.add(DimSpan(pool).subspan(at, length), columns[index]);
    }
  }
}

// The specification has a weight for each n-gram, but its reference and ONNX Runtime, and so the
// exporters, have one for each column. Only where that leaves columns without is it for each
// n-gram.
Tensor column_weights(const std::vector<float>& weights, const Dims& columns, int64_t width) {
  if (weights.size() != columns.size())
    fail(ErrorKind::kDamaged, "it has {} weights for {} n-grams.", weights.size(), columns.size());
  if (std::ssize(weights) >= width) return Tensor::of(std::span(weights).first(width), {width});
  Tensor spread = Tensor::zeros(DType::kFloat32, {width});
  for (size_t i = 0; i < columns.size(); ++i) spread.data<float>()[columns[i]] = weights[i];
  return spread;
}

Outputs tf_idf(NodeContext& node) {
  enum class Mode : uint8_t { kCounts, kWeights, kWeightedCounts };
  const Mode mode = node.choose<Mode>(
      "mode", {{"TF", Mode::kCounts}, {"IDF", Mode::kWeights}, {"TFIDF", Mode::kWeightedCounts}});
  const Dims columns = node.integers("ngram_indexes");
  const int64_t skipped = node.integer("max_skip_count");
  if (columns.empty() || std::ranges::min(columns) < 0 || skipped < 0)
    fail(ErrorKind::kDamaged,
         "its \"ngram_indexes\" or \"max_skip_count\" are missing or negative.");
  const int64_t width = std::min(std::ranges::max(columns), limits::kElements) + 1;
  check_shape(Dims{width});
  auto counter =
      std::make_unique<ops::CountNgrams>(!node.texts("pool_strings").empty(), width, skipped);
  add_ngrams(node, columns, *counter);
  ValueId result = node.add(std::move(counter), {node.input(0)}, 1)[0];
  if (mode == Mode::kWeights)
    result = node.binary(ops::Binary::Kind::kMin, result, node.number(1, DType::kFloat32));
  const std::vector<float> weights = node.reals("weights");
  if (mode == Mode::kCounts || weights.empty()) return {result};
  return {node.times(result, node.constant(column_weights(weights, columns, width)))};
}

constexpr Lowering kLowerings[] = {
    {"StringConcat", string_concat, kAnyType},
    {"StringNormalizer", string_normalizer, kAnyType},
    {"StringSplit", string_split, kAnyType},
    {"TfIdfVectorizer", tf_idf, kAnyType},
};

}  // namespace

std::span<const Lowering> string_lowerings() { return kLowerings; }

}  // namespace rush::formats::onnx

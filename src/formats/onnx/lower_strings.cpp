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
using Score = ops::CountNgrams::Score;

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
void add_ngrams(NodeContext& node, std::span<const Score> scores, ops::CountNgrams& counter) {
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
      if (at + length > starts[length] || index >= scores.size())
        fail(ErrorKind::kDamaged, "its pool does not hold a whole n-gram for each of {} indexes.",
             scores.size());
      if (length >= shortest && length <= longest)
        counter.add(DimSpan(pool).subspan(at, length), scores[index]);
    }
  }
}

std::vector<Score> scores_of(NodeContext& node, bool weighted) {
  const Dims columns = node.integers("ngram_indexes");
  std::vector<float> weights = node.reals("weights");
  if (!weighted || weights.empty()) weights.assign(columns.size(), 1);
  if (columns.empty() || weights.size() != columns.size())
    fail(ErrorKind::kDamaged, "it has {} n-grams and {} weights.", columns.size(), weights.size());
  std::vector<Score> scores;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] < 0 || columns[i] >= limits::kElements)
      fail(ErrorKind::kDamaged, "one of its \"ngram_indexes\" is {}.", columns[i]);
    scores.push_back({columns[i], weights[i]});
  }
  return scores;
}

Outputs tf_idf(NodeContext& node) {
  enum class Mode : uint8_t { kCounts, kWeights, kWeightedCounts };
  const Mode mode = node.choose<Mode>(
      "mode", {{"TF", Mode::kCounts}, {"IDF", Mode::kWeights}, {"TFIDF", Mode::kWeightedCounts}});
  const std::vector<Score> scores = scores_of(node, mode != Mode::kCounts);
  const ops::CountNgrams::Options options{
      .of_strings = !node.texts("pool_strings").empty(),
      .counts_repeats = mode != Mode::kWeights,
      .columns = std::ranges::max(scores, {}, &Score::column).column + 1,
      .most_skipped = node.integer("max_skip_count")};
  if (options.most_skipped < 0) fail(ErrorKind::kDamaged, "its \"max_skip_count\" is negative.");
  auto counter = std::make_unique<ops::CountNgrams>(options);
  add_ngrams(node, scores, *counter);
  return node.add(std::move(counter), {node.input(0)}, 1);
}

constexpr Lowering kStringLowerings[] = {
    {"StringConcat", string_concat, kAnyType},
    {"StringNormalizer", string_normalizer, kAnyType},
    {"StringSplit", string_split, kAnyType},
    {"TfIdfVectorizer", tf_idf, kAnyType},
};

}  // namespace

std::span<const Lowering> string_lowerings() { return kStringLowerings; }

}  // namespace rush::formats::onnx

#include "ops/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "support/layers.h"

namespace rush::test {
namespace {

using ops::Attention;

constexpr float kHidden = -std::numeric_limits<float>::infinity();

// All of rank 4.
struct AttentionProblem {
  Tensor queries;
  Tensor keys;
  Tensor values;
  std::optional<Tensor> mask;
  std::optional<int64_t> causal_offset;
  float soft_cap = 0;
  Attention::Blind blind = Attention::Blind::kZero;

  int64_t head_of(const Tensor& shared, int64_t head) const {
    return head / (queries.shape[1] / shared.shape[1]);
  }

  double score(int64_t batch, int64_t head, int64_t query, int64_t key) const {
    if (causal_offset && key > query + *causal_offset) return kHidden;
    double sum = 0;
    for (int64_t d = 0; d < queries.shape[3]; ++d) {
      sum += double{at(queries, Dims{batch, head, query, d})} *
             at(keys, Dims{batch, head_of(keys, head), key, d});
    }
    sum *= 3;
    if (soft_cap != 0) sum = soft_cap * std::tanh(sum / soft_cap);
    return mask ? sum + at(*mask, Dims{batch, head, query, key}) : sum;
  }

  Tensor by_definition() const {
    std::vector<double> weights(keys.shape[2]);
    double total = 0;
    Dims shape = queries.shape;
    shape[3] = values.shape[3];
    return tabulate(shape, [&](const Dims& i) {
      if (i[3] == 0) {
        total = 0;
        for (int64_t key = 0; key < std::ssize(weights); ++key)
          total += weights[key] = std::exp(score(i[0], i[1], i[2], key));
      }
      double sum = 0;
      for (int64_t key = 0; key < std::ssize(weights); ++key)
        sum += weights[key] * at(values, Dims{i[0], head_of(values, i[1]), key, i[3]});
      if (total == 0 && blind != Attention::Blind::kNan) return 0.0;
      return std::isnan(total) && blind == Attention::Blind::kZeroForAnyNan ? 0 : sum / total;
    });
  }

  ValueId add_to(Network& net) const {
    auto op = std::make_unique<Attention>();
    op->scale = 3;
    op->soft_cap = soft_cap;
    op->blind = blind;
    return net.add(std::move(op), {net.input(queries), net.input(keys), net.input(values),
                                   mask ? net.input(*mask) : kAbsent,
                                   causal_offset ? net.list({*causal_offset}) : kAbsent});
  }
};

class Attentions : public KernelTest {
 protected:
  static testing::AssertionResult is_right(const AttentionProblem& problem) {
    return is_close(run([&](Network& net) { return problem.add_to(net); }),
                    problem.by_definition());
  }
};

TEST_P(Attentions, MatchTheDefinitionInAnyShapeAndLayout) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const int64_t batch = random.between(1, 2);
    const auto heads = random.among<int64_t>({1, 2, 4});
    const int64_t shared = heads > 1 && random.one_in(2) ? heads / 2 : heads;
    const auto length = random.among<int64_t>({1, 3, 4, 9, 16, 19});
    const auto count = random.among<int64_t>({1, 5, 8, 23});
    const int64_t depth = random.between(1, 19);
    const auto some = [&](int64_t size) { return random.one_in(3) ? 1 : size; };
    AttentionProblem problem{
        random.tensor_in_any_layout({batch, heads, length, depth}),
        random.tensor_in_any_layout({some(batch), shared, count, depth}),
        random.tensor_in_any_layout({batch, shared, count, random.among<int64_t>({1, 7, 16, 67})})};
    if (random.one_in(2))
      problem.mask =
          random.tensor_in_any_layout({some(batch), some(heads), some(length), some(count)});
    if (random.one_in(3)) problem.causal_offset = random.between(-2, count);
    if (random.one_in(4)) problem.soft_cap = 2;
    EXPECT_TRUE(is_right(problem)) << "seed " << seed;
  }
}

TEST_P(Attentions, CarryTheirTotalsAcrossBlocksOfKeysAndOfQueries) {
  Random random(1);
  for (const int64_t length : {2, 131}) {
    AttentionProblem problem{random.tensor({1, 1, length, 3}), random.tensor({1, 1, 250, 3}),
                             random.tensor({1, 1, 250, 2})};
    // The first block is hidden, and each later one holds larger scores than any before.
    problem.mask = tabulate({1, 1, 1, 250}, [](const Dims& i) {
      return i[3] < 125 ? kHidden : 0.1 * static_cast<double>(i[3]);
    });
    EXPECT_TRUE(is_right(problem));
    problem.causal_offset = 250 - length;
    EXPECT_TRUE(is_right(problem));
  }
}

TEST_P(Attentions, GiveWhatWasAskedForWhereAQuerySeesNothingOrNan) {
  using Blind = Attention::Blind;
  Random random(2);
  for (const int64_t length : {3, 11}) {
    AttentionProblem problem{random.tensor({1, 1, length, 4}), random.tensor({1, 1, 9, 4}),
                             random.tensor({1, 1, 9, 5})};
    problem.mask = tabulate({1, 1, length, 9}, [](const Dims& i) {
      if (i[2] == 1 && i[3] == 2) return std::nanf("");
      return i[2] == 0 ? kHidden : 0;
    });
    for (const Blind blind : {Blind::kNan, Blind::kZero, Blind::kZeroForAnyNan}) {
      problem.blind = blind;
      EXPECT_TRUE(is_right(problem));
    }
  }
}

RUSH_TEST_EACH_KERNEL_SET(Attentions);

}  // namespace
}  // namespace rush::test

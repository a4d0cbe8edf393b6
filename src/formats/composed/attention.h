#pragma once

// Queries, keys and values are [batch, heads, tokens, size]. Keys and values may have fewer heads.

#include <optional>

#include "formats/composer.h"

namespace rush::formats {

struct AttentionForm {
  ValueId queries;
  ValueId keys;
  ValueId values;
  ValueId bias = kAbsent;  // added to the scores
  // A list of one, known while planning. Query i sees the keys up to number i + offset alone.
  ValueId causal_offset = kAbsent;
  std::optional<float> scale;  // by default 1 / sqrt(size)
  float soft_cap = 0;
};

// The scores [batch, heads, queries, keys] at each stage, and the result.
struct AttentionStages {
  ValueId products;
  ValueId capped;
  ValueId biased;
  ValueId weights;
  ValueId result;
};

// A query that sees no key gives zeros. On float32 this never holds the scores.
ValueId attend(Composer& c, const AttentionForm& form);
AttentionStages attend_in_stages(Composer& c, const AttentionForm& form);

// How many keys a query sees on either side of its own place.
struct Reach {
  static constexpr int64_t kUnbounded = -1;

  int64_t back = kUnbounded;
  int64_t ahead = kUnbounded;
};

// 0 where `seen` is true, and otherwise -infinity.
ValueId bias_from_flags(Composer& c, ValueId seen, DType dtype);
// Adds to the form's bias, unless `bias` is absent.
void add_bias(Composer& c, AttentionForm& form, ValueId bias);
// Query i has the place i + offset. `offsets` is an int64 list, of one or one for each sequence.
void limit_reach(Composer& c, AttentionForm& form, ValueId offsets, const Reach& reach);

struct Rotation {
  // [batch, tokens, pairs]
  ValueId cosines;
  ValueId sines;
  // A list of one: how many leading elements of each head turn.
  ValueId width;
  // Whether a pair is two neighbours, rather than one element from each half.
  bool interleaved;
};

// A rotary position embedding.
ValueId rotate(Composer& c, ValueId heads, const Rotation& rotation);

}  // namespace rush::formats

#pragma once

// The `dim` and `keepdim` arguments. For a tensor without axes, PyTorch takes 0 and -1 as well.

#include "formats/torch/aten/term.h"

namespace rush::torch {

// Any number of a tensor's axes.
class Reduction {
 public:
  using Kind = ops::Reduce::Kind;

  // `dim` is an int or a list. None and an empty list mean all axes.
  Reduction(const Term& input, const IValue& dim, bool keep_dims);

  // These take any term of the input's rank.
  Term of(const Term& x, Kind kind) const;
  Term keeping_dims(const Term& x, Kind kind) const;
  // Gives what keeping_dims made the shape that `of` would have.
  Term finished(const Term& kept) const;
  // How many elements go into each result.
  SymInt count() const;
  // For the reductions that have no result for no elements.
  void require_elements() const;

 private:
  Term input_;
  Dims axes_;
  bool keep_dims_;
};

// A tensor as lines along one axis.
class Lines {
 public:
  struct Sorted {
    Term values;
    Term places;
  };

  // None makes one line of all the elements.
  Lines(const Term& input, const IValue& dim);

  // The input, widened, and with one axis at least. The terms below have its rank.
  const Term& elements() const { return elements_; }
  int64_t axis() const { return axis_; }
  SymInt length() const { return elements_.size(axis_); }
  void require_elements() const;

  // A list, laid along the axis.
  Term along(const Term& list) const;
  // 0, 1, 2, ... along the axis.
  Term places() const;
  Term at(const Term& x, const Term& places) const;
  // These two leave an axis of size 1.
  Term total(const Term& x, Reduction::Kind kind) const;
  Term place_of_extreme(const Term& x, bool largest) const;
  // The first `count` of each line. It is stable, and NaN is the largest.
  Sorted sorted(bool descending, const SymInt& count) const;
  Sorted sorted() const { return sorted(false, length()); }

  // As results: one element for each of the input's, and one for each line.
  Term whole(const Term& x) const;
  Term reduced(const Term& x, bool keep_dims) const;

 private:
  Term elements_;
  size_t input_rank_;
  bool flattened_;
  int64_t axis_ = 0;
};

// The type of a sum or a product: integers and bools become int64, unless `dtype` is given.
DType total_type(const IValue& dtype, DType input);

}  // namespace rush::torch

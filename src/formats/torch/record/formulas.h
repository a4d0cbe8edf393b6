#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "formats/torch/record/sym_int.h"
#include "ops/size_program.h"

namespace rush::torch {

// The formulas of one recording's SymInts, and what the recording has assumed of them.
class Formulas {
 public:
  using Step = ops::SizeProgram::Step;

  // The node that works some of them out in a plan.
  struct Program {
    std::unique_ptr<ops::SizeProgram> op;
    std::vector<ValueId> inputs;
  };

  SymInt size(ValueId value, size_t axis, int64_t hint);
  SymInt element(ValueId value, int64_t hint);

  static SymInt combine(Step::Kind kind, const SymInt& a, const SymInt& b);
  // Compares, and assumes that the answer stays.
  static bool test(Step::Kind kind, const SymInt& a, const SymInt& b);
  static int64_t fix(const SymInt& number);
  static bool is_fixed(const SymInt& number);

  // From now on the recording serves its own inputs' shapes alone, and every SymInt is constant.
  void pin() { pinned_ = true; }
  bool pinned() const { return pinned_; }

  Program program_for(std::span<const SymInt> numbers);
  // It fails a plan in which an assumption does not hold. Null if there are none.
  Program checking_program() const;

 private:
  SymInt add(const Step& step, int64_t hint);
  int32_t place_of(const SymInt& number);
  Program extract(std::span<const int32_t> roots) const;

  // Sizes and elements name a value where a program names one of its inputs.
  std::vector<Step> steps_;
  std::vector<bool> fixed_;
  std::map<std::tuple<Step::Kind, int64_t, int64_t>, int32_t> places_;
  std::vector<int32_t> assumptions_;
  bool pinned_ = false;
};

}  // namespace rush::torch

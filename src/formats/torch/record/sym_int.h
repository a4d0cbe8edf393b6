#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace rush::torch {

class Formulas;

// An int that may follow from the sizes of a call's inputs. It knows its number in this call, and
// the formula that gives it in others. Arithmetic extends the formula. Whatever looks at the number
// makes the recording depend on what it saw, so code that ignores all this is still right.
class SymInt {
 public:
  SymInt(int64_t number = 0) : number_(number) {}  // NOLINT(google-explicit-constructor)

  // The recording then serves only calls in which it is the same.
  int64_t get() const;
  // The number in this call alone: for messages, and for checks that can only fail the call.
  int64_t hint() const { return number_; }
  bool is_constant() const;

  // These wrap around on overflow, as PyTorch's do.
  friend SymInt operator+(const SymInt& a, const SymInt& b);
  friend SymInt operator-(const SymInt& a, const SymInt& b);
  friend SymInt operator*(const SymInt& a, const SymInt& b);
  friend SymInt operator-(const SymInt& a) { return 0 - a; }
  // The recording serves only calls with the same answer. `<=>` is left out, since it tells more.
  friend bool operator==(const SymInt& a, const SymInt& b);
  friend bool operator<(const SymInt& a, const SymInt& b);
  friend bool operator>(const SymInt& a, const SymInt& b) { return b < a; }
  friend bool operator<=(const SymInt& a, const SymInt& b) { return !(b < a); }
  friend bool operator>=(const SymInt& a, const SymInt& b) { return !(a < b); }

 private:
  friend class Formulas;

  int64_t number_;
  Formulas* formulas_ = nullptr;
  int32_t formula_ = 0;
};

// Python's // and %. They throw for a divisor of 0.
SymInt floor_divide(const SymInt& a, const SymInt& b);
SymInt modulo(const SymInt& a, const SymInt& b);
SymInt sym_min(const SymInt& a, const SymInt& b);
SymInt sym_max(const SymInt& a, const SymInt& b);

using Sizes = std::vector<SymInt>;

SymInt product(const Sizes& sizes);

}  // namespace rush::torch

#pragma once

// What the built-in operators know of every kind of value.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/torch/record/recorder.h"

namespace rush::torch {

// A member of an enum is an object with the attributes "name" and "value".
Object enum_member(std::string type, std::string name, IValue value);
bool is_enum_member(const IValue& value);

// Python's `is`, `==` and `<`. Numbers and strings are identical if they are equal.
bool are_identical(const IValue& a, const IValue& b);
bool are_equal(Recorder& r, const IValue& a, const IValue& b);
// Objects are compared by their class's __lt__, which only a program can run.
using ObjectOrder = std::function<bool(const IValue& a, const IValue& b)>;
bool is_less(Recorder& r, const IValue& a, const IValue& b, const ObjectOrder& order = {});

// Stable, and safe with an order that contradicts itself.
std::vector<IValue> sorted_items(Recorder& r, std::vector<IValue> items, bool reverse,
                                 const ObjectOrder& order = {});

// As TorchScript's str() writes it, except that a tensor shows its dtype and shape alone.
std::string text_of(Recorder& r, const IValue& value);

// Where `index` is among `size` items, counting from the end if it is negative.
size_t item_place(int64_t index, size_t size, std::string_view container);

// The places that [start:end:step] takes from `size` items.
struct SlicePlaces {
  SlicePlaces(const IValue& start, const IValue& end, int64_t step, size_t size);
  size_t operator[](size_t i) const { return first + static_cast<int64_t>(i) * stride; }

  int64_t first;
  int64_t stride;
  size_t count;
};

}  // namespace rush::torch

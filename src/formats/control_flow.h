#pragma once

// Branches and loops, put together with their types checked.

#include <vector>

#include "formats/composer.h"

namespace rush::formats {

// The blocks' results agree in type, but that one may be optional where the other is not.
std::vector<ValueId> add_if(Composer& composer, ValueId condition, Block yes, Block no);

// Makes an ops::Loop.
class LoopBuilder {
 public:
  // Either of `trips` and `condition` may be absent.
  LoopBuilder(Composer& outer, ValueId trips, ValueId condition);
  LoopBuilder(const LoopBuilder&) = delete;
  LoopBuilder& operator=(const LoopBuilder&) = delete;

  Composer& body() { return body_; }
  // The body's arguments.
  ValueId trip() const { return block_.arguments[0]; }
  ValueId condition() const { return block_.arguments[1]; }
  ValueId carry(ValueId initial);

  // `results` are the next carried values, and then the trip's products. Gives the last carried
  // values, and then a sequence for each product.
  std::vector<ValueId> finish(ValueId next_condition, std::vector<ValueId> results) &&;

 private:
  Composer& outer_;
  std::vector<ValueId> inputs_;
  Block block_;
  Composer body_;
};

}  // namespace rush::formats

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "graph/graph.h"
#include "plan/view.h"

namespace rush {

// What a step sees of a run.
class Frame {
 public:
  Frame(std::span<std::byte* const> buffers, const Team& team) : buffers_(buffers), team_(team) {}

  // Null for an address that is nowhere.
  template <class T = float>
  T* at(const Address& address) const {
    if (address.buffer == Address::kNowhere) return nullptr;
    return reinterpret_cast<T*>(buffers_[address.buffer] + address.offset);
  }
  const Team& team() const { return team_; }

 private:
  std::span<std::byte* const> buffers_;
  const Team& team_;
};

// One kernel call with everything decided. Running it allocates nothing, and throws only where
// the data itself can be wrong, as an index can.
struct Step {
  const char* kernel;
  std::function<void(const Frame&)> run;
  uint64_t flops = 0;
  size_t scratch_bytes = 0;  // for each thread
};

struct Buffer {
  enum class Kind : uint8_t { kArena, kInput, kOutput, kConstant };

  Kind kind = Kind::kArena;
  // The byte offset in the arena, or the index among the inputs, outputs or constants.
  size_t place = 0;
};

// Everything that a run at one set of input shapes does.
struct Plan {
  struct Entry {
    Step step;
    const Origin* origin;
    Dims input_shape;
    Dims output_shape;
  };

  std::vector<Entry> steps;
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
  std::vector<TensorType> outputs;
  size_t arena_bytes = 0;
  size_t scratch_bytes = 0;  // for each thread
};

}  // namespace rush

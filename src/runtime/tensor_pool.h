#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "base/value.h"

namespace rush {

// Whether nothing else can see this tensor or its memory, so that it may be written again.
bool is_sole_owner(const ValuePtr& tensor);
// Uninitialised memory for a plan's output.
ValuePtr allocate_like(const Tensor& planned);

// Recycles the tensors that pass between stages, so that a warm run allocates none and a long chain
// of stages needs no more than are alive at once.
class TensorPool {
 public:
  ValuePtr take(const Tensor& planned);
  // Keeps the value if it can stand in for one that was taken, and otherwise just lets go of it.
  void give_back(ValuePtr value);

 private:
  struct Hash {
    size_t operator()(const Tensor& tensor) const;
  };
  struct Alike {
    bool operator()(const Tensor& a, const Tensor& b) const {
      return a.type() == b.type() && a.strides == b.strides;
    }
  };
  struct Shelf {
    std::vector<ValuePtr> idle;
    size_t lent = 0;
  };

  std::unordered_map<Tensor, Shelf, Hash, Alike> shelves_;
  size_t idle_bytes_ = 0;
};

}  // namespace rush

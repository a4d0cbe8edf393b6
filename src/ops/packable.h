#pragma once

#include <memory>

#include "base/digest.h"
#include "base/tensor.h"

namespace rush::ops {

// Constant weights in the form that a kernel reads.
struct PackedForm {
  PackedForm() = default;
  PackedForm(const PackedForm&) = delete;
  PackedForm& operator=(const PackedForm&) = delete;
  virtual ~PackedForm() = default;

  // Stands for all that decides the elements, beside the source.
  virtual Digest recipe_digest() const = 0;
  // Called once the elements are there, whether packed or from a cache.
  virtual void filled() {}

  // How near unpack() comes to the source that was packed.
  enum class Fidelity : uint8_t { kNone, kWithinOneUlp, kExact };
  virtual Fidelity fidelity(const Tensor& /*source*/) const { return Fidelity::kNone; }
  // Fills a dense tensor of the source's type and shape.
  virtual void unpack(const Tensor& /*source*/) const {}

  Tensor elements;
};

// An operator whose weights are packed at load if they are constant. That takes two steps, so that
// memory can be found for many at once, and the node's weight input is then dropped.
class Packable {
 public:
  static constexpr size_t kWeights = 1;

  Packable() = default;
  Packable(const Packable&) = delete;
  Packable& operator=(const Packable&) = delete;
  virtual ~Packable() = default;

  // A form whose elements have a type and a shape, but no memory yet. Null if such weights cannot
  // be packed at load; throws for ones that are invalid.
  virtual std::shared_ptr<PackedForm> prepare_packing(const Tensor& weights) = 0;
  // Fills the elements of that form, on any thread. The weights may be borrowed: see base/loan.h.
  virtual void pack(const Tensor& weights, PackedForm& form) const = 0;
  // Takes that form, or an earlier one of the same recipe.
  virtual void adopt(std::shared_ptr<const PackedForm> form) = 0;
};

}  // namespace rush::ops

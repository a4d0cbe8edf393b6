#include "ops/release_source.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "base/releasable.h"
#include "kernels/copy.h"

namespace rush::ops {
namespace {

// The last two bits of each float, which tell it from its neighbours on either side.
class LastBits {
 public:
  LastBits() = default;
  explicit LastBits(std::span<const float> numbers)
      : words_(ceil_div(std::ssize(numbers), kInWord)) {
    for (size_t shift = 0; !numbers.empty(); shift += kBits) {
      const size_t count = std::min(numbers.size(), words_.size());
      uint32_t* const words = words_.data();
      for (size_t i = 0; i < count; ++i)
        words[i] |= (std::bit_cast<uint32_t>(numbers[i]) & kMask) << shift;
      numbers = numbers.subspan(count);
    }
  }

  void correct(std::span<float> numbers) const {
    for (size_t i = 0; !words_.empty() && i < numbers.size(); ++i) {
      const uint32_t wanted = words_[i % words_.size()] >> (i / words_.size() * kBits);
      const uint32_t below = std::bit_cast<uint32_t>(numbers[i]) - 1;
      numbers[i] = std::bit_cast<float>(below + ((wanted - below) & kMask));
    }
  }

 private:
  static constexpr uint32_t kBits = 2;
  static constexpr uint32_t kMask = 3;
  static constexpr int64_t kInWord = 16;

  std::vector<uint32_t> words_;
};

std::span<float> floats_of(const Tensor& tensor) {
  return {tensor.data<float>(), static_cast<size_t>(tensor.count())};
}

void unpack_into(const kernels::KernelSet& kernels, const PackedForm& form, const Tensor& target) {
  if (target.dense()) return form.unpack(target);
  const Tensor dense = Tensor::empty(target.dtype, target.shape);
  form.unpack(dense);
  kernels::StridedCopy(kernels, target.shape, dtype_size(target.dtype), dense.strides,
                       target.strides)
      .run(dense.data(), target.data(), Team(nullptr, nullptr, 0));
}

}  // namespace

void release_source(const kernels::KernelSet& kernels, const Tensor& source,
                    std::shared_ptr<const PackedForm> form) {
  using Fidelity = PackedForm::Fidelity;
  const Fidelity fidelity = form->fidelity(source);
  if (fidelity == Fidelity::kNone) return;
  LastBits last_bits = fidelity == Fidelity::kExact ? LastBits() : LastBits(floats_of(source));
  Tensor unowned{source.type(), source.strides, {std::shared_ptr<void>(), source.data()}};
  release(source, [&kernels, form = std::move(form), target = std::move(unowned),
                   last_bits = std::move(last_bits)] {
    unpack_into(kernels, *form, target);
    last_bits.correct(floats_of(target));
  });
}

}  // namespace rush::ops

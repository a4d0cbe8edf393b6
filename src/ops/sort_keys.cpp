#include "ops/sort_keys.h"

#include <bit>
#include <cmath>
#include <limits>

namespace rush::ops {
namespace {

constexpr uint64_t kSign = uint64_t{1} << 63U;

template <class T>
uint64_t key_of(T x) {
  if constexpr (std::is_same_v<T, bool>) {
    return x ? 1 : 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    const uint64_t magnitude = std::bit_cast<uint64_t>(static_cast<double>(x)) & ~kSign;
    // Without a branch on the sign, which is as good as random.
    const uint64_t negative = 0 - (std::bit_cast<uint64_t>(static_cast<double>(x)) >> 63U);
    const uint64_t key = kSign + ((magnitude ^ negative) - negative);
    return std::isnan(x) ? std::numeric_limits<uint64_t>::max() : key;
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<uint64_t>(int64_t{x}) ^ kSign;
  } else {
    return x;
  }
}

template <class Stored, class Meant = Stored>
void read_keys(const std::byte* elements, int64_t stride, int64_t count, uint64_t* keys) {
  const auto* from = reinterpret_cast<const Stored*>(elements);
  for (int64_t i = 0; i < count; ++i) keys[i] = key_of(static_cast<Meant>(from[i * stride]));
}

}  // namespace

ReadKeys key_reader(DType dtype) {
  if (dtype == DType::kBool) return read_keys<uint8_t, bool>;
  return visit_dtype(dtype, []<class T>(T) -> ReadKeys { return read_keys<T>; });
}

}  // namespace rush::ops

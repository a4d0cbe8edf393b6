#include "kernels/simd/blocks.h"

#include "base/number_formats.h"
#include "kernels/isa/portable/vector.h"

namespace rush::kernels {
namespace {

struct PortableWords {
  using Floats = Portable;
  static constexpr int kLanes = Portable::kLanes;
  static constexpr int kDotRows = 2;
  static constexpr int kByteCentre = 0;

#if defined(__GNUC__) || defined(__clang__)
  using Raw [[gnu::vector_size(16)]] = uint32_t;
  Raw raw;
#else
  uint32_t raw[kLanes];
#endif

  template <class Lane>
  static PortableWords each(const Lane& lane) {
    PortableWords x{};
    RUSH_UNROLL for (int i = 0; i < kLanes; ++i) x.raw[i] = static_cast<uint32_t>(lane(i));
    return x;
  }

  static PortableWords splat(uint32_t x) {
    return each([x](int) { return x; });
  }
  static PortableWords load(const uint32_t* from) {
    PortableWords x{};
    std::memcpy(&x.raw, from, sizeof x.raw);
    return x;
  }
#if defined(__GNUC__) || defined(__clang__)
  friend PortableWords operator&(PortableWords a, PortableWords b) { return {a.raw & b.raw}; }
  friend PortableWords operator|(PortableWords a, PortableWords b) { return {a.raw | b.raw}; }
  friend PortableWords operator>>(PortableWords a, int bits) { return {a.raw >> bits}; }
#else
  friend PortableWords operator&(PortableWords a, PortableWords b) {
    return each([&](int i) { return a.raw[i] & b.raw[i]; });
  }
  friend PortableWords operator|(PortableWords a, PortableWords b) {
    return each([&](int i) { return a.raw[i] | b.raw[i]; });
  }
  friend PortableWords operator>>(PortableWords a, int bits) {
    return each([&](int i) { return a.raw[i] >> bits; });
  }
#endif

  Portable as_floats() const { return std::bit_cast<Portable>(*this); }
  Portable to_floats() const {
    return Portable::each([&](int i) { return static_cast<float>(static_cast<int32_t>(raw[i])); });
  }
  static PortableWords rounded(Portable x) {
    const Portable whole = round(x);
    return each([&](int i) { return static_cast<int32_t>(whole.raw[i]); });
  }
  static Portable load_bytes(const uint8_t* from) {
    return each([&](int i) { return from[i]; }).to_floats();
  }
  static Portable load_halves(const uint16_t* from) {
    return Portable::each([&](int i) { return decode_float16(from[i]); });
  }
  void store_bytes(int8_t* to) const {
    for (int i = 0; i < kLanes; ++i) to[i] = static_cast<int8_t>(raw[i]);
  }

  static Portable max_bits(Portable a, Portable b) { return max_nan(a, b); }
  static float largest(Portable x) {
    Portable most = x;
    for (int i = 1; i < kLanes; ++i) most = max_nan(most, Portable::splat(x.raw[i]));
    return most.raw[0];
  }

  // In floats, which hold a word's sum exactly and which more baselines multiply in vectors.
  template <int Bits>
  void add_dots(PortableWords codes, const int8_t* x) {
    Portable dots = Portable::splat(0);
    const simd::CodeDecoder<PortableWords, Bits> decoder(Portable::splat(0));
    RUSH_UNROLL for (int i = 0; i < 32 / Bits; ++i) {
      dots.add_product(decoder.value(codes, i), Portable::splat(x[i]));
    }
    *this = each([&](int i) { return raw[i] + static_cast<int32_t>(dots.raw[i]); });
  }
  void add_nibble_dots(PortableWords codes, const int8_t* x) { add_dots<4>(codes, x); }
  void add_byte_dots(PortableWords codes, const int8_t* x) { add_dots<8>(codes, x); }
};

}  // namespace

constinit const BlockKernels kPortableBlockKernels = simd::make_block_kernels<PortableWords>();

}  // namespace rush::kernels

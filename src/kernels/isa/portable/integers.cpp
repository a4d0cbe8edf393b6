// The integer kernels for any processor: plain loops over four lanes.

#include <algorithm>
#include <cstring>

#include "kernels/isa/portable/vector.h"
#include "kernels/simd/make_integer_kernels.h"

namespace rush::kernels {
namespace {

struct PortableInts {
  using Floats = Portable;
  using Code = uint8_t;
  static constexpr int kLanes = 4;
  static constexpr int kVectors = 4;
  static constexpr int kTableLanes = 1;

  uint32_t raw[kLanes];  // unsigned, for which wrapping around is defined

  template <class Lane>
  static PortableInts each(const Lane& lane) {
    PortableInts x{};
    RUSH_UNROLL for (int i = 0; i < kLanes; ++i) x.raw[i] = lane(i);
    return x;
  }
  static bool has(AllLanes /*lanes*/, int /*lane*/) { return true; }
  static bool has(int lanes, int lane) { return lane < lanes; }

  static PortableInts splat(int32_t x) {
    return each([x](int) { return x; });
  }
  static PortableInts load(const int32_t* from) {
    return each([from](int i) { return from[i]; });
  }
  template <class Lanes>
  static PortableInts load_codes(const uint8_t* from, Lanes lanes, uint8_t flip) {
    return each([&](int i) { return has(lanes, i) ? from[i] ^ flip : 0; });
  }
  void store(int32_t* to) const { std::memcpy(to, raw, sizeof raw); }
  Portable to_floats() const {
    return Portable::each([&](int i) { return static_cast<float>(static_cast<int32_t>(raw[i])); });
  }
  PortableInts operator-(const PortableInts& b) const {
    return each([&](int i) { return raw[i] - b.raw[i]; });
  }
  PortableInts operator*(const PortableInts& b) const {
    return each([&](int i) { return raw[i] * b.raw[i]; });
  }
  static void look_up(const uint8_t* from, uint8_t* to, const uint8_t* table) {
    *to = table[*from];
  }

  struct Bytes {
    static constexpr int kLanes = 1;

    uint8_t raw;

    void raise_to(const uint8_t* from, uint8_t flip) { raw = std::max<uint8_t>(raw, *from ^ flip); }
    void store(uint8_t* to, uint8_t flip) const { *to = raw ^ flip; }
  };

  struct Encoder {
    CodeRange range;

    explicit Encoder(const CodeRange& codes) : range(codes) {}

    template <int N>
    void store(uint8_t* to, const Portable* values, int count) const {
      const Portable lowest = Portable::splat(static_cast<float>(range.low - range.zero));
      const Portable highest = Portable::splat(static_cast<float>(range.high - range.zero));
      float whole[N * kLanes];
      for (int n = 0; n < N; ++n) {
        round(min(highest, max(values[n], lowest))).store(whole + n * kLanes, simd::kAll);
      }
      const CodeRange codes = range;
      for (int i = 0; i < N * kLanes && i < count; ++i) {
        to[i] = static_cast<uint8_t>(static_cast<int32_t>(whole[i]) + codes.zero) ^ codes.flip;
      }
    }
  };

  struct Shorts {
    int16_t raw[2 * kLanes];

    template <class Lane>
    static Shorts each(const Lane& lane) {
      Shorts x{};
      for (int i = 0; i < 2 * kLanes; ++i) x.raw[i] = static_cast<int16_t>(lane(i));
      return x;
    }
    static Shorts splat(int32_t x) {
      return each([x](int) { return x; });
    }
    static Shorts load(const int32_t* from) {
      return each([from](int i) { return from[i]; });
    }
    template <class Lanes>
    static Shorts inputs(const uint8_t* from, Lanes lanes, const Shorts& zero) {
      uint8_t spare[2 * kLanes] = {};
      from = simd::readable<PortableInts>(from, lanes, spare);
      return each([&](int i) { return from[i] - zero.raw[i]; });
    }
    static Shorts weights(const int8_t* from, const Shorts& zeros) {
      return each([&](int i) { return from[i] - zeros.raw[i]; });
    }
    static void add_product(PortableInts* sums, const Shorts& x, const Shorts& w) {
      for (int i = 0; i < 2 * kLanes; ++i) sums[i / kLanes].raw[i % kLanes] += x.raw[i] * w.raw[i];
    }
  };
};

struct PortableDot {
  using Ints = PortableInts;
  static constexpr int kRows = 1;

  // A sum for each place in a run, so that the loop is over consecutive weights.
  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    constexpr int kRun = 4;
    constexpr int kWeights = N * Ints::kLanes * kRun;
    uint32_t places[kWeights] = {};
    for (const Tap* tap = tile.taps; tap != tile.taps_end; ++tap) {
      const int8_t* weights = tile.weights + tap->weight * kPanel;
      for (ptrdiff_t k = 0; k < tap->length; k += kRun, weights += kRun * kPanel) {
        const uint8_t* x = tile.rows[0] + tap->input + k;
        RUSH_NO_UNROLL for (int i = 0; i < kWeights; i += kRun) {
          RUSH_UNROLL for (int j = 0; j < kRun; ++j) {
            places[i + j] += static_cast<int16_t>(x[j] * weights[i + j]);
          }
        }
      }
    }
    for (int n = 0; n < N; ++n) {
      sums[n] = Ints::load(tile.starts + n * Ints::kLanes);
      for (int i = 0; i < Ints::kLanes * kRun; ++i) {
        sums[n].raw[i / kRun] += places[n * Ints::kLanes * kRun + i];
      }
    }
  }
};

}  // namespace

constinit const IntegerKernels kPortableIntegers = simd::make_integer_kernels<PortableDot>();

}  // namespace rush::kernels

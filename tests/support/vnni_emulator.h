#pragma once

#include <cstdint>

namespace rush::test {

// While one exists, AVX-VNNI's vpdpbusd runs on a processor that lacks it: each one traps, and is
// carried out on the saved registers. No emulator that Debian has knows the instruction.
// For x86-64 Linux, and for the form that has no memory operand.
class VnniEmulator {
 public:
  VnniEmulator();
  ~VnniEmulator();
  VnniEmulator(const VnniEmulator&) = delete;
  VnniEmulator& operator=(const VnniEmulator&) = delete;

  static int64_t instructions_emulated();
};

}  // namespace rush::test

#include "support/vnni_emulator.h"

#if defined(__x86_64__) && defined(__linux__)
#include <ucontext.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace rush::test {
namespace {

std::atomic<int64_t> emulated_count{0};

// In the XSAVE area of a signal's frame.
constexpr int kLowHalves = 160;
constexpr int kPartsInUse = 512;
constexpr int kHighHalves = 576;
constexpr uint8_t kHighHalvesInUse = 4;

void emulate_dot_product(int /*signal*/, siginfo_t* info, void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  const auto* code = static_cast<const uint8_t*>(info->si_addr);
  // VEX.256.66.0F38.W0 50 /r
  if (code[0] != 0xc4 || (code[1] & 0x1f) != 2 || (code[2] & 0x87) != 5 || code[3] != 0x50 ||
      code[4] < 0xc0) {
    std::abort();
  }
  const int sums = (code[4] >> 3 & 7) | (~code[1] >> 4 & 8);
  const int inputs = ~code[2] >> 3 & 15;
  const int weights = (code[4] & 7) | (~code[1] >> 2 & 8);
  auto* const saved = reinterpret_cast<uint8_t*>(machine.fpregs);
  if ((saved[kPartsInUse] & kHighHalvesInUse) == 0) std::memset(saved + kHighHalves, 0, 256);
  saved[kPartsInUse] |= kHighHalvesInUse;
  for (uint8_t* halves : {saved + kLowHalves, saved + kHighHalves}) {
    uint32_t lanes[4];
    std::memcpy(lanes, halves + 16 * sums, sizeof lanes);
    for (int i = 0; i < 16; ++i)
      lanes[i / 4] += halves[16 * inputs + i] * static_cast<int8_t>(halves[16 * weights + i]);
    std::memcpy(halves + 16 * sums, lanes, sizeof lanes);
  }
  machine.gregs[REG_RIP] += 5;
  ++emulated_count;
}

}  // namespace

VnniEmulator::VnniEmulator() {
  struct sigaction action{};
  action.sa_sigaction = emulate_dot_product;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, nullptr);
}

VnniEmulator::~VnniEmulator() { std::signal(SIGILL, SIG_DFL); }

int64_t VnniEmulator::instructions_emulated() { return emulated_count; }

}  // namespace rush::test

#endif

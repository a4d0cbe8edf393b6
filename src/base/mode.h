#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/clock.h"

namespace rush {

// What a model's threads give up for what. docs/latency.md has the same table.
enum class Mode : uint8_t { kLatency, kBalanced, kBattery };

struct ModeRules {
  std::string_view name;
  // How long a worker spins for a run's next step.
  int64_t spin;
  // The most that it spins for an expected run, in percent of the last one's time.
  int64_t vigil_percent;
  // The time that the system is asked to finish a run in, in percent of the frame's period.
  int64_t target_percent;
};

inline constexpr std::array<ModeRules, 3> kModeRules{{{"latency", 2 * kMillisecond, 100, 33},
                                                      {"balanced", 500 * kMicrosecond, 15, 75},
                                                      {"battery", 50 * kMicrosecond, 0, 100}}};

inline const ModeRules& rules_of(Mode mode) { return kModeRules[static_cast<size_t>(mode)]; }

}  // namespace rush

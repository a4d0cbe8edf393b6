#pragma once

// A client sends the greeting with its token, and is told the agent's limit on bytes. Each request
// is then a tuple of its name and its details, and the first loads a model. Each reply is a tuple
// of a word and a content: "working" with the progress, any number of times, and then "done" with
// the result, or "failed" with a status and a message.

#include <cstddef>
#include <string_view>

#include "agent/channel.h"

namespace rushlight::agent {

inline constexpr std::string_view kGreeting = "rushlight agent 1\n";
inline constexpr size_t kShortestToken = 8;
inline constexpr size_t kLongestToken = 256;
inline constexpr const char* kUsualAddress = "127.0.0.1:7878";
// By these "working" replies each side learns that the other is still there.
inline constexpr Seconds kHeartbeat{0.5};

}  // namespace rushlight::agent

#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rush::formats {

// The few of `known` that `name` was likeliest meant to be, quoted, for a message.
std::string nearest_names(std::string_view name, std::span<const std::string_view> known);

}  // namespace rush::formats

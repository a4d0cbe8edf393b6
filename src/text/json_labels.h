#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rush::text {

// From a list, a map either way round, or a config.json. Nothing unless the text is JSON.
std::optional<std::vector<std::string>> parse_json_labels(std::string_view text);

}  // namespace rush::text

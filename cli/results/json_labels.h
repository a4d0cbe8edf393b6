#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rushlight::cli {

// Names from a JSON list, a map from index to name or from name to index, or a configuration with
// "id2label". Nothing if the text is not JSON; `path` is for messages.
std::optional<std::vector<std::string>> parse_json_labels(std::string_view text,
                                                          const std::string& path);

}  // namespace rushlight::cli

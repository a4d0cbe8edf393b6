#pragma once

// Values as bytes: a byte for the kind, then its content, with numbers in eight little-endian
// bytes.

#include <string>
#include <string_view>

#include "rushlight/rushlight.hpp"

namespace rushlight::agent {

std::string encode(const Value& value);
// The bytes are not trusted: no size is believed beyond what is there.
Value decode(std::string_view bytes);

}  // namespace rushlight::agent

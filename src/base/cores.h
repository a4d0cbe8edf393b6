#pragma once

// The processor's cores, as Linux describes them in files. Tests give another `root`.

#include <bitset>
#include <optional>
#include <string>

namespace rush {

using CoreSet = std::bitset<1024>;

struct CoreLayout {
  static CoreLayout read(const std::string& root);

  CoreSet all;
  // All but the slowest kind, if that is far behind the fastest.
  CoreSet big;
  // Tells one processor from another; may be empty.
  std::string name;
};

const CoreLayout& core_layout();

// How many cores' time the process's control groups give it, if they set a limit.
std::optional<double> core_quota(const std::string& root = "");

// The big cores among those allowed, or else the little ones, within the quota, and up to a number
// beyond which few models gain.
int default_thread_count(const CoreLayout& layout, const CoreSet& allowed,
                         std::optional<double> quota);
// More threads than this would only take turns.
int most_useful_threads(const CoreSet& allowed, std::optional<double> quota);

// A file's first line; empty if it cannot be read.
std::string first_line_of(const std::string& path);
// The number that a file begins with.
std::optional<double> number_in(const std::string& path);
std::string core_folder(const std::string& root, size_t core);

}  // namespace rush

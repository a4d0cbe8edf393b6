#include "base/cores.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string_view>
#include <thread>
#include <vector>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace rush {
namespace {

constexpr int kMostDefaultThreads = 8;
// A kind of core with less than this share of the fastest one's speed is little.
constexpr double kLittleShare = 0.6;
// Cortex-A5, A7, A53, A35, A55, A510 and A520, and Qualcomm's Silver cores. At one clock they are
// about half as fast as those that run out of order.
constexpr auto kInOrderParts = std::to_array<std::string_view>(
    {"0xc05", "0xc07", "0xd03", "0xd04", "0xd05", "0xd46", "0xd80", "0x801", "0x803", "0x805"});

// "0-3,6"
CoreSet parse_core_list(const std::string& list) {
  CoreSet cores;
  for (const char* next = list.c_str(); *next >= '0' && *next <= '9';) {
    char* end = nullptr;
    const size_t first = std::strtoul(next, &end, 10);
    const size_t last = *end == '-' ? std::strtoul(end + 1, &end, 10) : first;
    for (size_t core = first; core <= last && core < cores.size(); ++core) cores.set(core);
    next = *end == ',' ? end + 1 : end;
  }
  return cores;
}

CoreSet first_cores(size_t count) {
  return ~CoreSet() >> (CoreSet().size() - std::clamp<size_t>(count, 1, CoreSet().size()));
}

// What /proc/cpuinfo says: each core's part number on Arm, and the processor's name elsewhere.
struct CoreNames {
  explicit CoreNames(const std::string& root) {
    std::ifstream file(root + "/proc/cpuinfo");
    size_t core = 0;
    for (std::string line; std::getline(file, line);) {
      const size_t colon = line.find(": ");
      if (colon == std::string::npos) continue;
      const std::string value = line.substr(colon + 2);
      if (line.starts_with("processor")) core = std::strtoul(value.c_str(), nullptr, 10);
      if (line.starts_with("CPU part")) parts[core] = value;
      if (line.starts_with("cpu family")) family = value;
      if (line.starts_with("model name")) model = value;
      // The rest only repeats it, and takes long to read.
      if (!family.empty() && !model.empty()) break;
    }
  }

  std::string describe() const {
    if (parts.empty()) return family.empty() ? model : fmt::format("{}, family {}", model, family);
    std::string text = "Arm";
    if (!are_of_each_core()) return text;
    for (const auto& [core, part] : parts) {
      if (text.find(part) == std::string::npos) text += ' ' + part;
    }
    return text;
  }

  // Old kernels list the cores, and then one part for them all: that of whichever core read it.
  bool are_of_each_core() const { return parts.size() > 1; }
  bool is_in_order(size_t core) const {
    return parts.contains(core) && std::ranges::count(kInOrderParts, parts.at(core)) > 0;
  }

  std::map<size_t, std::string> parts;
  std::string family;
  std::string model;
};

// In units of no meaning; 0 for a core that is switched off, or says nothing.
std::vector<double> core_speeds(const std::string& root, const CoreSet& cores,
                                const CoreNames& names) {
  std::vector<double> speeds(cores.size());
  const bool has_capacities = number_in(core_folder(root, 0) + "/cpu_capacity").has_value();
  for (size_t core = 0; core < cores.size(); ++core) {
    if (!cores[core]) continue;
    const std::string file = has_capacities ? "/cpu_capacity" : "/cpufreq/cpuinfo_max_freq";
    speeds[core] = number_in(core_folder(root, core) + file).value_or(0);
  }
  if (has_capacities) return speeds;
  const double highest_clock = std::ranges::max(speeds);
  for (size_t core = 0; core < cores.size(); ++core) {
    // Phones with such kernels pair in-order cores with faster ones.
    const bool is_in_order = names.are_of_each_core()
                                 ? names.is_in_order(core)
                                 : !names.parts.empty() && speeds[core] < highest_clock;
    if (is_in_order) speeds[core] /= 2;
  }
  return speeds;
}

CoreSet without_little(CoreSet cores, const std::vector<double>& speeds) {
  const double fastest = std::ranges::max(speeds);
  double slowest = fastest;
  for (const double speed : speeds) slowest = speed > 0 ? std::min(slowest, speed) : slowest;
  for (size_t core = 0; core < cores.size(); ++core) {
    if (speeds[core] == slowest && slowest < kLittleShare * fastest) cores.reset(core);
  }
  return cores;
}

std::optional<double> quota_in(const std::string& folder, bool is_unified) {
  double allowed = 0;
  double period = 0;
  if (is_unified) {
    std::ifstream(folder + "/cpu.max") >> allowed >> period;
  } else {
    allowed = number_in(folder + "/cpu.cfs_quota_us").value_or(0);
    if (allowed > 0) period = number_in(folder + "/cpu.cfs_period_us").value_or(0);
  }
  return allowed > 0 && period > 0 ? std::optional(allowed / period) : std::nullopt;
}

CoreLayout read_own_layout() {
  CoreLayout layout = CoreLayout::read("");
#ifdef __APPLE__
  int big = 0;
  size_t size = sizeof big;
  if (sysctlbyname("hw.perflevel0.logicalcpu", &big, &size, nullptr, 0) == 0)
    layout.big = first_cores(big);
  char name[128] = {};
  size = sizeof name - 1;
  if (sysctlbyname("machdep.cpu.brand_string", name, &size, nullptr, 0) == 0) layout.name = name;
#endif
  return layout;
}

}  // namespace

std::string first_line_of(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

std::optional<double> number_in(const std::string& path) {
  double number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

std::string core_folder(const std::string& root, size_t core) {
  return fmt::format("{}/sys/devices/system/cpu/cpu{}", root, core);
}

CoreLayout CoreLayout::read(const std::string& root) {
  CoreSet all = parse_core_list(first_line_of(root + "/sys/devices/system/cpu/present"));
  if (all.none()) all = first_cores(std::thread::hardware_concurrency());
  const CoreNames names(root);
  return {all, without_little(all, core_speeds(root, all, names)), names.describe()};
}

const CoreLayout& core_layout() {
  static const CoreLayout& layout = *new CoreLayout(read_own_layout());  // threads may outlive main
  return layout;
}

// A group is also bound by each one above it. In a container the path may be the host's, and the
// container's own group then lies at the root.
std::optional<double> core_quota(const std::string& root) {
  std::optional<double> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && fmt::format(",{},", controllers).find(",cpu,") == std::string::npos)
      continue;
    for (std::string path = line.substr(second + 1) + '/'; path.find('/') != std::string::npos;) {
      path.resize(path.rfind('/'));
      const std::optional<double> quota = quota_in(
          fmt::format("{}/sys/fs/cgroup/{}{}", root, controllers, path), controllers.empty());
      if (quota && (!least || *quota < *least)) least = quota;
    }
  }
  return least;
}

int default_thread_count(const CoreLayout& layout, const CoreSet& allowed,
                         std::optional<double> quota) {
  const CoreSet big = layout.big & allowed;
  const auto cores = static_cast<double>((big.any() ? big : allowed).count());
  return std::clamp(static_cast<int>(std::min(cores, quota.value_or(cores))), 1,
                    kMostDefaultThreads);
}

int most_useful_threads(const CoreSet& allowed, std::optional<double> quota) {
  const auto cores = static_cast<double>(allowed.count());
  return std::max(static_cast<int>(std::ceil(std::min(cores, quota.value_or(cores)))), 1);
}

}  // namespace rush

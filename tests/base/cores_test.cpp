#include "base/cores.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "base/android.h"

namespace rush::test {
namespace {

// A made-up root with the files that Linux describes a machine in.
class Cores : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  static void put(const std::string& path, const std::string& content) {
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    std::ofstream(path) << content << '\n';
  }

  struct Cluster {
    const char* part;  // null where /proc/cpuinfo does not give each core's
    int figure;
  };
  // Of four cores each.
  CoreLayout phone(const char* file, Cluster first, Cluster second, const char* tail = "") const {
    put(root_ + "/sys/devices/system/cpu/present", "0-7");
    std::string names;
    for (size_t core = 0; core < 8; ++core) {
      const Cluster& cluster = core < 4 ? first : second;
      put(core_folder(root_, core) + file, std::to_string(cluster.figure));
      names += fmt::format("processor\t: {}\n", core);
      if (cluster.part != nullptr) names += fmt::format("CPU part\t: {}\n\n", cluster.part);
    }
    put(root_ + "/proc/cpuinfo", names + tail);
    return CoreLayout::read(root_);
  }

  static constexpr const char* kClock = "/cpufreq/cpuinfo_max_freq";
  std::string root_ = fmt::format("{}cores-{}", testing::TempDir(), std::random_device()());
};

// The parts and clocks are those that the cpuinfo project recorded from these phones.
TEST_F(Cores, TheBigOnesOfRealPhonesAreFound) {
  const auto mate_9 = phone(kClock, {"0xd03", 1844000}, {"0xd09", 2362000});
  EXPECT_EQ(mate_9.big, CoreSet(0xf0));
  EXPECT_EQ(mate_9.name, "Arm 0xd03 0xd09");
  const auto galaxy_s9 = phone(kClock, {"0x803", 1766400}, {"0x802", 2803200});
  EXPECT_EQ(galaxy_s9.big, CoreSet(0xf0));
  const auto nexus_6p = phone(kClock, {nullptr, 1555200}, {nullptr, 1958400}, "CPU part\t: 0xd03");
  EXPECT_EQ(nexus_6p.big, CoreSet(0xf0));
  const auto redmi_note_4 = phone(kClock, {"0xd03", 2016000}, {"0xd03", 2016000});
  EXPECT_EQ(redmi_note_4.big, CoreSet(0xff));
}

TEST_F(Cores, CapacitiesCountWhereTheKernelGivesThem) {
  EXPECT_EQ(phone("/cpu_capacity", {"0x803", 377}, {"0x802", 1024}).big, CoreSet(0xf0));
  EXPECT_EQ(phone("/cpu_capacity", {"0xd03", 1024}, {"0xd03", 800}).big, CoreSet(0xff));
}

TEST_F(Cores, TheDefaultThreadsFollowBigCoresAffinityAndQuota) {
  const CoreLayout layout{.all = CoreSet(0xff), .big = CoreSet(0xf0)};
  EXPECT_EQ(default_thread_count(layout, layout.all, std::nullopt), 4);
  EXPECT_EQ(default_thread_count(layout, CoreSet(0x3f), std::nullopt), 2);
  EXPECT_EQ(default_thread_count(layout, CoreSet(0x07), std::nullopt), 3);
  EXPECT_EQ(default_thread_count(layout, layout.all, 2.5), 2);
  EXPECT_EQ(default_thread_count(layout, layout.all, 0.2), 1);
  EXPECT_EQ(most_useful_threads(layout.all, 2.5), 3);
}

TEST_F(Cores, AQuotaIsTheLeastOfAGroupAndThoseAboveIt) {
  EXPECT_EQ(core_quota(root_), std::nullopt);
  put(root_ + "/proc/self/cgroup", "0::/app/worker");
  put(root_ + "/sys/fs/cgroup/app/worker/cpu.max", "max 100000");
  EXPECT_EQ(core_quota(root_), std::nullopt);
  put(root_ + "/sys/fs/cgroup/app/cpu.max", "150000 100000");
  EXPECT_EQ(core_quota(root_), 1.5);

  put(root_ + "/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/unseen");
  put(root_ + "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
  put(root_ + "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(core_quota(root_), 0.5);
}

std::string hint_calls;

void* find_stand_in(const char* symbol) {
  const std::string_view name = symbol;
  if (name.ends_with("getManager"))
    return reinterpret_cast<void*>(+[]() -> void* { return &hint_calls; });
  if (name.ends_with("createSession")) {
    return reinterpret_cast<void*>(
        +[](void* manager, const int32_t*, size_t count, int64_t target) {
          hint_calls += fmt::format("create {} {};", count, target);
          return manager;
        });
  }
  if (name.ends_with("updateTargetWorkDuration")) {
    return reinterpret_cast<void*>(+[](void*, int64_t target) {
      hint_calls += fmt::format("target {};", target);
      return 0;
    });
  }
  if (name.ends_with("reportActualWorkDuration")) {
    return reinterpret_cast<void*>(+[](void*, int64_t actual) {
      hint_calls += fmt::format("actual {};", actual);
      return 0;
    });
  }
  return reinterpret_cast<void*>(+[](void*) { hint_calls += "close;"; });
}

TEST(PerformanceHint, IsFedWhereItExistsAndIsHarmlessWhereItDoesNot) {
  const std::array<int32_t, 2> threads{10, 11};
  PerformanceHint missing([](const char*) -> void* { return nullptr; });
  missing.report(threads, 1000, 700);
  EXPECT_FALSE(missing.is_active());
  hint_calls.clear();
  {
    PerformanceHint hint(find_stand_in);
    hint.report(threads, 1000, 700);
    hint.report(threads, 2000, 800);
  }
  EXPECT_EQ(hint_calls, "create 2 1000;actual 700;target 2000;actual 800;close;");
}

}  // namespace
}  // namespace rush::test

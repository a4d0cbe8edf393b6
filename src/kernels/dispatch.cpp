#include "kernels/dispatch.h"

#include <string>

#include "base/error.h"

#if defined(_M_X64)
#include <intrin.h>
#endif

namespace rush::kernels {
namespace {

#if defined(_M_X64)
bool has_avx2_and_fma() {
  constexpr int kFmaXsaveAvx = 1 << 12 | 1 << 27 | 1 << 28;
  constexpr int kAvx2 = 1 << 5;
  constexpr unsigned kVectorStateSaved = 6;
  int registers[4];
  __cpuid(registers, 1);
  if ((registers[2] & kFmaXsaveAvx) != kFmaXsaveAvx) return false;
  __cpuidex(registers, 7, 0);
  return (registers[1] & kAvx2) != 0 && (_xgetbv(0) & kVectorStateSaved) == kVectorStateSaved;
}
#elif defined(__x86_64__)
bool has_avx2_and_fma() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif

}  // namespace

std::span<const KernelSet* const> available_kernel_sets() {
#if defined(__x86_64__) || defined(_M_X64)
  static constexpr const KernelSet* kSets[] = {&kAvx2Kernels, &kPortableKernels};
  return std::span(kSets).subspan(has_avx2_and_fma() ? 0 : 1);
#elif defined(__aarch64__)
  static constexpr const KernelSet* kSets[] = {&kNeonKernels, &kPortableKernels};
  return kSets;
#else
  static constexpr const KernelSet* kSets[] = {&kPortableKernels};
  return kSets;
#endif
}

const KernelSet& find_kernel_set(std::string_view name) {
  std::string names;
  for (const KernelSet* set : available_kernel_sets()) {
    if (name.empty() || name == set->name) return *set;
    names += (names.empty() ? "" : ", ") + quote(set->name);
  }
  fail(ErrorKind::kUnsupported,
       "instruction set {} is not available on this processor. Choose among {}.", quote(name),
       names);
}

}  // namespace rush::kernels

#include "runtime/engine.h"

#include <random>

#include "base/limits.h"
#include "kernels/dispatch.h"
#include "kernels/half_kernels.h"

namespace rush {
namespace {

// For transformed copies of small filters. Past it, convolutions are a few percent slower.
constexpr int64_t kSpareWeightBytes = int64_t{64} << 20;

uint64_t fresh_seed() {
  std::random_device device;
  return uint64_t{device()} << 32U | device();
}

}  // namespace

void Engine::check(const ModelOptions& options) {
  if (options.threads < 0 || options.threads > limits::kThreads) {
    fail(options.threads < 0 ? ErrorKind::kBadInput : ErrorKind::kLimit,
         "{} threads were asked for. Give 1 to {}, or 0 to choose by the cores.", options.threads,
         limits::kThreads);
  }
  kernels::find_kernel_set(options.instruction_set);
}

Engine::Engine(const ModelOptions& options)
    : name(options.name),
      cpu{kernels::find_kernel_set(options.instruction_set), options.plain,
          options.threads > 0 ? options.threads : default_thread_count(), kSpareWeightBytes},
      seed(options.seed != 0 ? options.seed : fresh_seed()),
      pool(cpu.threads) {
  cpu.half_precision =
      options.half_precision && !options.plain && cpu.kernels.halves->arithmetic != nullptr;
  weights.pool = &pool;
  if (!options.cache.folder.empty())
    weights.cache = std::make_unique<ops::WeightCache>(options.cache);
}

}  // namespace rush

#include "runtime/model.h"

#include <random>
#include <utility>

#include "base/limits.h"
#include "kernels/dispatch.h"
#include "passes/passes.h"

namespace rush {
namespace {

// For transformed copies of small filters. Past it, convolutions are a few percent slower.
constexpr int64_t kSpareWeightBytes = int64_t{64} << 20;

uint64_t fresh_seed() {
  std::random_device device;
  return uint64_t{device()} << 32U | device();
}

}  // namespace

void Model::check(const ModelOptions& options) {
  if (options.threads < 0 || options.threads > limits::kThreads) {
    fail(options.threads < 0 ? ErrorKind::kBadInput : ErrorKind::kLimit,
         "{} threads were asked for. Give 1 to {}, or 0 to choose by the cores.", options.threads,
         limits::kThreads);
  }
  kernels::find_kernel_set(options.instruction_set);
}

Model::Model(Graph graph, const ModelOptions& options)
    : name_(options.name),
      graph_(std::move(graph)),
      cpu_{kernels::find_kernel_set(options.instruction_set), options.plain,
           options.threads > 0 ? options.threads : default_thread_count(), kSpareWeightBytes},
      weight_bytes_(passes::optimise(graph_, cpu_)),
      seed_(options.seed != 0 ? options.seed : fresh_seed()),
      input_names_(graph_.inputs, "input"),
      output_names_(graph_.outputs, "output"),
      pool_(cpu_.threads) {}

}  // namespace rush

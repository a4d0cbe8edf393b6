#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/dispatch.h"
#include "runtime/session.h"
#include "support/tensors.h"

namespace rush::test {

// Builds a graph by hand. Each node is also evaluated at once and on its own, which gives the
// values that the optimised and planned graph must reproduce.
class Network {
 public:
  ValueId input(const Tensor& example);
  ValueId constant(const Tensor& tensor);
  ValueId list(const Dims& values) { return constant(Tensor::list(values)); }
  ValueId add(std::unique_ptr<ops::Op> op, const std::vector<ValueId>& inputs);
  template <class T, class... Arguments>
  ValueId add(const std::vector<ValueId>& inputs, Arguments&&... arguments) {
    return add(std::make_unique<T>(std::forward<Arguments>(arguments)...), inputs);
  }
  const Tensor& eager(ValueId value) const { return eager_[value]; }

  // Loads the graph, which is then gone from here, and binds the example inputs. Inputs are named
  // "x0", "x1", ... and outputs "y0", "y1", ...
  std::unique_ptr<Session> load(const std::vector<ValueId>& outputs,
                                const ModelOptions& options = {.threads = 1});
  // Loads and runs it, and expects each output to match its eager value.
  std::unique_ptr<Session> check(const std::vector<ValueId>& outputs,
                                 const ModelOptions& options = {.threads = 1});

 private:
  Graph graph_;
  std::vector<Tensor> eager_;
};

Tensor output_of(const Session& session, size_t index = 0);
// "copy gemm copy"
std::string kernels_of(const Session& session);
uint64_t flops_of(const Session& session, std::string_view kernel);

// Runs each test once for each instruction set of this processor.
class KernelTest : public testing::TestWithParam<const kernels::KernelSet*> {
 protected:
  static const kernels::KernelSet& kernel_set() { return *GetParam(); }
  // The result on this test's kernels; it must be the same to the bit on one thread and on three.
  static Tensor run(const std::function<ValueId(Network&)>& build);
};

#define RUSH_TEST_EACH_KERNEL_SET(suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                    \
                           testing::ValuesIn(kernels::available_kernel_sets().begin(), \
                                             kernels::available_kernel_sets().end()),  \
                           [](const auto& set) { return std::string(set.param->name); })

}  // namespace rush::test

#include "kernels/conv_chain.h"
#include "kernels/conv_problem.h"

namespace rush::test::convolution {
namespace {

using kernels::ConvChain;

class ChainKernel : public KernelTest {};
RUSH_TEST_EACH_KERNEL_SET(ChainKernel);

// Any window whose outputs all read some row.
Problem layer_after(const Tensor& input, Random& random, bool is_last) {
  const int64_t channels = input.shape[1];
  Problem problem{.filter = random.one_in(2) ? Filter{channels, 1, 1}
                                             : Filter{1, random.between(2, 20), channels},
                  .input = input};
  ops::Window& window = problem.window;
  window.pads.resize(4);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t side =
        std::min(random.among<int64_t>({1, 2, 3, 5}), (input.shape[axis + 2] + 1) / 2);
    problem.kernel.push_back(side);
    window.strides.push_back(random.among({1, 1, 2, 3}));
    window.dilations.push_back(random.among({1, 1, 2}));
    for (const size_t end : {axis, axis + 2})
      window.pads[end] = random.between(0, (side - 1) * window.dilations[axis]);
  }
  Filter& filter = problem.filter;
  filter.taps = element_count(problem.kernel);
  problem.weights =
      packed<float>(filter, random.tensor({filter.groups * filter.outputs, filter.depth()}));
  problem.output_shape = ops::output_shape(window.resolve(input.shape, problem.kernel),
                                           filter.groups * filter.outputs);
  if (!random.one_in(3)) problem.bias = random.tensor({problem.output_shape[1]});
  if (is_last && random.one_in(2)) problem.residual = pixels(random, problem.output_shape);
  if (random.one_in(2)) problem.epilogue.first = {Function::kClamp, -1, 2};
  if (random.one_in(4)) problem.epilogue.last = {Function::kTanh};
  return problem;
}

// As a chain holds it. Gaps between pixels would change the order of the thin kernel's sums.
Tensor without_gaps(const Tensor& image) {
  const Tensor dense = Random(0).tensor(image.shape, channels_last_order(image.rank()), 0);
  for_each_index(image.shape, [&](const Dims& index) { at(dense, index) = at(image, index); });
  return dense;
}

// Gives a chain the interface that solve() runs.
struct ChainOfProblems {
  ConvChain chain;
  std::vector<kernels::ConvData> data;

  size_t scratch_bytes() const { return chain.scratch_bytes(); }
  void run(const kernels::ConvData& last, const Team& team) const {
    std::vector<kernels::ConvData> all = data;
    all.push_back(last);
    all.back().input = nullptr;
    chain.run(all, team);
  }
};

Tensor solve_chained(const kernels::KernelSet& set, const std::vector<Problem>& problems,
                     int planned_threads, int threads) {
  std::vector<ConvChain::Layer> layers;
  std::vector<kernels::ConvData> data;
  for (const Problem& problem : std::span(problems).first(problems.size() - 1)) {
    const View input{problem.input.type(), problem.input.strides};
    layers.push_back(
        {problem.window.geometry(input, problem.kernel, {}, {}), problem.filter, problem.epilogue});
    data.push_back({data.empty() ? problem.input.data<float>() : nullptr,
                    problem.weights.data<float>(),
                    problem.bias ? problem.bias->data<float>() : nullptr});
  }
  const Problem& last = problems.back();
  return solve(last, last.weights, threads, [&](const auto& geometry, const auto& run) {
    layers.push_back({geometry, last.filter, last.epilogue});
    run(ChainOfProblems{ConvChain(set, layers, planned_threads), data});
  });
}

TEST_P(ChainKernel, GivesTheBitsOfItsLayersOneByOne) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Tensor result = pixels(random, {random.among({1, 1, 2}), random.between(2, 20),
                                    random.between(1, 60), random.between(1, 12)});
    std::vector<Problem> problems;
    for (int64_t left = random.between(2, 3); left > 0; --left) {
      const Problem& problem = problems.emplace_back(layer_after(result, random, left == 1));
      result = without_gaps(solve(kernel_set(), problem, problem.weights, Algorithm::kDirect, 1));
    }
    // Planning for more threads makes more bands, of which one thread takes each after the last.
    for (const auto& [planned, threads] : {std::pair{1, 1}, {2, 1}, {9, 1}, {3, 3}})
      ASSERT_TRUE(is_identical(solve_chained(kernel_set(), problems, planned, threads), result));
  }
}

}  // namespace
}  // namespace rush::test::convolution

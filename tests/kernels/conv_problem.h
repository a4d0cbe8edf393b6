#pragma once

// Random convolutions, their definition in float64, and a way to run kernels on them.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/memory.h"
#include "base/pool/crew.h"
#include "kernels/depthwise_conv.h"
#include "kernels/direct_conv.h"
#include "kernels/winograd_conv.h"
#include "ops/window.h"
#include "support/network.h"

namespace rush::test::convolution {

using kernels::Activation;
using kernels::Border;
using kernels::Filter;
using kernels::Function;
using kernels::WinogradConv;

struct Problem {
  ops::Window window;
  Dims kernel;
  Filter filter;
  Tensor input;
  Tensor weights;  // [group, output, input, tap]
  std::optional<Tensor> bias;
  std::optional<Tensor> residual;
  kernels::Epilogue epilogue;
  Dims output_shape;
};

// Walks into the input one step at a time; -1 stands for a zero.
inline int64_t naive_border(int64_t index, int64_t size, Border border) {
  while (index < 0 || index >= size) {
    if (border == Border::kZero) return -1;
    if (border == Border::kEdge || size == 1) return index < 0 ? 0 : size - 1;
    if (border == Border::kWrap) index += index < 0 ? size : -size;
    if (border == Border::kReflect) index = index < 0 ? -index : 2 * size - 2 - index;
  }
  return index;
}

inline int64_t naive_source(const Problem& problem, size_t axis, int64_t output, int64_t tap) {
  const ops::Window& window = problem.window;
  const int64_t shift = tap * window.dilations[axis] - window.pads[axis];
  const int64_t size = problem.input.shape[axis + 2];
  if (!window.transposed)
    return naive_border(output * window.strides[axis] + shift, size, window.border);
  if ((output - shift) % window.strides[axis] != 0) return -1;
  return naive_border((output - shift) / window.strides[axis], size, Border::kZero);
}

inline double naive_activation(const Activation& activation, double x) {
  if (activation.function == Function::kTanh) return std::tanh(x);
  return activation.function == Function::kClamp
             ? std::clamp<double>(x, activation.alpha, activation.beta)
             : x;
}

inline Tensor naive_conv(const Problem& problem) {
  const Filter& filter = problem.filter;
  std::vector<Dims> taps;
  for_each_index(problem.kernel, [&](const Dims& tap) { taps.push_back(tap); });
  Dims source(problem.input.rank());
  return tabulate(problem.output_shape, [&](const Dims& index) {
    double sum = problem.bias ? problem.bias->data<float>()[index[1]] : 0;
    source[0] = index[0];
    source[1] = index[1] / filter.outputs * filter.inputs;
    for (int64_t tap = 0; tap < filter.taps; ++tap) {
      for (size_t axis = 0; axis < problem.kernel.size(); ++axis) {
        source[axis + 2] = naive_source(problem, axis, index[axis + 2], taps[tap][axis]);
      }
      if (std::ranges::count(source, -1) > 0) continue;
      const float* x = &at(problem.input, source);
      const float* w = problem.weights.data<float>() + index[1] * filter.depth() + tap;
      for (int64_t i = 0; i < filter.inputs; ++i) sum += double{x[i]} * w[i * filter.taps];
    }
    sum = naive_activation(problem.epilogue.first, sum);
    if (problem.residual)
      sum = naive_activation(problem.epilogue.second, sum + at(*problem.residual, index));
    return naive_activation(problem.epilogue.last, sum);
  });
}

inline Tensor pixels(Random& random, const Dims& shape) {
  return random.tensor(shape, channels_last_order(shape.size()), random.among({0, 0, 5}));
}

// Chooses the rest, given the kernel, the strides and the channels.
inline void complete(Problem& problem, Random& random, int64_t largest_size) {
  ops::Window& window = problem.window;
  Filter& filter = problem.filter;
  const size_t rank = problem.kernel.size();
  filter.taps = element_count(problem.kernel);
  if (!window.transposed)
    window.border = random.among(
        {Border::kZero, Border::kZero, Border::kReflect, Border::kEdge, Border::kWrap});
  Dims shape{random.among({1, 1, 2}), filter.groups * filter.inputs};
  for (size_t i = 0; i < 2 * rank; ++i) window.pads.push_back(random.between(0, 4));
  for (size_t axis = 0; axis < rank; ++axis) {
    window.dilations.push_back(random.among({1, 1, 2, 3}));
    const int64_t reach = (problem.kernel[axis] - 1) * window.dilations[axis];
    const int64_t pads = window.pads[axis] + window.pads[rank + axis];
    const int64_t least = std::max<int64_t>(window.transposed ? pads - reach : reach - pads, 0) + 1;
    shape.push_back(least + random.between(0, largest_size));
    if (window.transposed)
      window.output_padding.push_back(random.between(0, window.strides[axis] - 1));
  }
  problem.input = pixels(random, shape);
  problem.weights = random.tensor({filter.groups, filter.outputs, filter.inputs, filter.taps});
  problem.output_shape =
      ops::output_shape(window.resolve(shape, problem.kernel), filter.groups * filter.outputs);
  if (!random.one_in(3)) problem.bias = random.tensor({problem.output_shape[1]});
  if (random.one_in(3)) problem.residual = pixels(random, problem.output_shape);
  if (random.one_in(3))
    problem.epilogue.first = {Function::kClamp, 0, std::numeric_limits<float>::infinity()};
  if (problem.residual && random.one_in(2)) problem.epilogue.second = {Function::kClamp, -1, 2};
  if (filter.depth() < 40 && random.one_in(3)) problem.epilogue.last = {Function::kTanh};
}

inline Problem any_problem(Random& random, Filter filter, bool transposed) {
  Problem problem{.window = {.transposed = transposed}, .filter = filter};
  const auto rank = random.among<size_t>({1, 2, 2, 2, 3});
  for (size_t axis = 0; axis < rank; ++axis) {
    problem.kernel.push_back(rank == 3 ? random.between(1, 3) : random.among({1, 2, 3, 3, 5}));
    problem.window.strides.push_back(random.among({1, 1, 2, 3}));
  }
  const int64_t sizes[] = {0, 120, 12, 2};
  complete(problem, random, transposed ? sizes[rank] / 3 : sizes[rank]);
  return problem;
}

inline Problem winograd_problem(Random& random, Filter filter, int64_t largest_size) {
  Problem problem{.window = {.strides = {1, 1}}, .kernel = {3, 3}, .filter = filter};
  complete(problem, random, largest_size);
  return problem;
}

// From weights of the type T, laid out as a problem's.
template <class T>
Tensor packed(const Filter& filter, const Tensor& weights, const float* scales = nullptr) {
  Tensor result = Random(0).tensor({filter.words()});
  kernels::pack_filter(filter, weights.data<T>(),
                       {filter.outputs * filter.depth(), filter.depth(), filter.taps, 1}, scales,
                       result.data<float>());
  return result;
}

// The gaps between the output's pixels belong to someone else.
inline constexpr int64_t kOutputGap = 2;

// `body(geometry, run)` makes a kernel and calls `run` with it, and with any halves that it takes.
template <class Body>
Tensor solve(const Problem& problem, const Tensor& weights, int threads, const Body& body) {
  const Dims order = channels_last_order(problem.output_shape.size());
  Tensor output = Random(1).tensor(problem.output_shape, order, kOutputGap);
  const Tensor before = Random(1).tensor(problem.output_shape, order, kOutputGap);

  const kernels::WindowGeometry geometry = problem.window.geometry(
      {problem.input.type(), problem.input.strides}, problem.kernel,
      {output.type(), output.strides}, problem.residual ? problem.residual->strides : Dims{});
  const kernels::ConvData data{problem.input.data<float>(), weights.data<float>(),
                               problem.bias ? problem.bias->data<float>() : nullptr,
                               problem.residual ? problem.residual->data<float>() : nullptr,
                               output.data<float>()};
  body(geometry, [&](const auto& conv, auto... halves) {
    ThreadPool pool(threads, threads);
    Crew crew(&pool, threads);
    const size_t bytes = round_up(static_cast<int64_t>(conv.scratch_bytes()), kCacheLine);
    const auto scratch = allocate(bytes * threads);
    conv.run(data, halves..., Team(&crew, scratch.get(), bytes));
  });
  const int64_t stride = output.shape[1] + kOutputGap;
  for (int64_t end = stride; end < output.count() / output.shape[1] * stride; end += stride) {
    EXPECT_TRUE(std::equal(output.data<float>() + end - kOutputGap, output.data<float>() + end,
                           before.data<float>() + end - kOutputGap));
  }
  return output;
}

enum class Algorithm : uint8_t { kDirect, kDepthwise, kWinogradCompact, kWinogradExpanded };

// `weights` are packed for the problem's filter.
inline Tensor solve(const kernels::KernelSet& set, const Problem& problem, Tensor weights,
                    Algorithm algorithm, int threads) {
  const Filter& filter = problem.filter;
  const bool expands = algorithm == Algorithm::kWinogradExpanded;
  if (expands) {
    const Tensor expanded = Tensor::empty(DType::kFloat32, {WinogradConv::expanded_size(filter)});
    WinogradConv::expand(set, filter, weights.data<float>(), expanded.data<float>());
    weights = expanded;
  }
  return solve(problem, weights, threads, [&](const auto& geometry, const auto& run) {
    if (algorithm == Algorithm::kDirect)
      return run(kernels::DirectConv(set, geometry, filter, problem.epilogue, threads));
    if (algorithm == Algorithm::kDepthwise) {
      ASSERT_TRUE(kernels::DepthwiseConv::applies(set, geometry, filter));
      return run(kernels::DepthwiseConv(set, geometry, filter, problem.epilogue, threads));
    }
    EXPECT_TRUE(WinogradConv::applies(geometry, filter));
    run(WinogradConv(set, geometry, filter, problem.epilogue, expands));
  });
}

}  // namespace rush::test::convolution

#pragma once

// Steps that walk a few views of one shape together, element by element.

#include <array>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "kernels/loop_nest.h"
#include "ops/op.h"

namespace rush::ops {

// The output first, then the inputs. The output may be one of the inputs.
using Operands = std::vector<View>;

// The node's output, laid out like the first input that is not broadcast, and perhaps in its place.
View elementwise_output(StepBuilder& builder);

// The operands of a walk in which each input's columns are consecutive or repeat. Inputs that would
// be read across the grain are rearranged first, which is faster than that.
Operands walk_together(StepBuilder& builder, const View& output, std::span<const View> inputs);

// Calls `kernel` on each kernels::Plane of operands that have the same shape.
template <class Kernel>
void emit_walk(StepBuilder& builder, const char* name, const Operands& operands, Kernel kernel) {
  using kernels::LoopNest;
  std::vector<LoopNest::Operand> strides;
  std::array<Address, LoopNest::kMostOperands> addresses;
  for (const View& view : operands) {
    addresses[strides.size()] = view.address;
    strides.push_back({view.strides, dtype_size(view.dtype)});
  }
  auto run = [nest = LoopNest(operands[0].shape, strides), addresses,
              kernel = std::move(kernel)](const Frame& frame) {
    LoopNest::Pointers data;
    for (size_t i = 0; i < data.size(); ++i) data[i] = frame.at<std::byte>(addresses[i]);
    nest.run(data, frame.team(), kernel);
  };
  builder.emit({name, std::move(run), static_cast<uint64_t>(operands[0].count())});
}

// Consecutive elements of each operand.
struct Strip {
  static constexpr int kLongest = 256;

  std::array<void*, kernels::LoopNest::kMostOperands> operands;
  int count;
};

// A function of any types, for what has no vector kernel. It never meets a stride: operands that
// are broadcast or scattered are gathered for it, so that each function is compiled only once.
using StripLoop = std::function<void(const Strip&)>;

// The inputs are broadcast to the output's shape.
void emit_loop(StepBuilder& builder, Operands operands, StripLoop loop);

// Sets each output to `function` of the inputs. With a `Block`, that many results are formed before
// any is stored, which lets compilers vectorise although the output may be an input.
template <int Block, class Out, class... In, class Function>
void map_strip(const Strip& strip, const Function& function) {
  const auto map = [&function, count = strip.count](Out* output, const In*... inputs) {
    int first = 0;
    if constexpr (Block > 1) {
      for (; first + Block <= count; first += Block) {
        Out results[Block];
        for (int i = 0; i < Block; ++i) {
          results[i] = static_cast<Out>(function((inputs + first)[i]...));
        }
        std::memcpy(output + first, results, sizeof results);
      }
    }
    for (int i = first; i < count; ++i) output[i] = static_cast<Out>(function(inputs[i]...));
  };
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    map(static_cast<Out*>(strip.operands[0]), static_cast<const In*>(strip.operands[Index + 1])...);
  }(std::index_sequence_for<In...>{});
}

inline constexpr int kVectorBlock = 16;

// The loops of functions without state: of any such function, and of one that can be vectorised.
template <class Out, class... In, class Function>
StripLoop loop_of(Function /*function*/) {
  return +[](const Strip& strip) { map_strip<1, Out, In...>(strip, Function{}); };
}

template <class Out, class... In, class Function>
StripLoop vector_loop_of(Function /*function*/) {
  return +[](const Strip& strip) { map_strip<kVectorBlock, Out, In...>(strip, Function{}); };
}

}  // namespace rush::ops

#pragma once

// Short ways to add common layers to a Network.

#include <cmath>
#include <limits>

#include "ops/conv.h"
#include "ops/elementwise.h"
#include "support/network.h"

namespace rush::test {

using BinaryKind = ops::Binary::Kind;

struct ConvShape {
  int64_t outputs;
  int64_t side = 1;
  int64_t groups = 1;
  bool bias = true;
  bool padded = true;
};

// With weights that keep the values near their size.
inline ValueId conv(Network& net, Random& random, ValueId input, const ConvShape& shape) {
  const int64_t inputs = net.eager(input).shape[1] / shape.groups;
  const Tensor weights = random.tensor({shape.outputs, inputs, shape.side, shape.side});
  const float scale = 1 / std::sqrt(static_cast<float>(inputs * shape.side * shape.side));
  for (int64_t i = 0; i < weights.count(); ++i) weights.data<float>()[i] *= scale;
  return net.add<ops::Conv>({input, net.constant(weights),
                             shape.bias ? net.constant(random.tensor({shape.outputs})) : kAbsent},
                            ops::Window{.pads = Dims(4, shape.padded ? shape.side / 2 : 0)},
                            shape.groups);
}

inline ValueId activate(Network& net, ValueId input, kernels::Function function) {
  return net.add<ops::Activate>({input}, kernels::Activation{function});
}

inline ValueId relu(Network& net, ValueId input) {
  return net.add<ops::Activate>(
      {input},
      kernels::Activation{kernels::Function::kClamp, 0, std::numeric_limits<float>::infinity()});
}

inline ValueId binary(Network& net, ValueId a, ValueId b, BinaryKind kind = BinaryKind::kAdd) {
  return net.add<ops::Binary>({a, b}, kind);
}

// A channels-last input, which a convolution takes as it is.
inline ValueId image(Network& net, Random& random, const Dims& shape) {
  return net.input(random.tensor(shape, channels_last_order(shape.size()), 0));
}

}  // namespace rush::test

// Branches and loops. Whatever walks along tensors is a loop over the sequences of their slices.

#include <algorithm>
#include <utility>

#include "formats/control_flow.h"
#include "formats/onnx/lowerings.h"
#include "ops/control.h"
#include "ops/movement.h"
#include "ops/optionals.h"
#include "ops/sequences.h"
#include "ops/views.h"

namespace rush::formats::onnx {
namespace {

using Values = std::vector<ValueId>;

Outputs branch(NodeContext& node) {
  const auto block_of = [&](std::string_view attribute) {
    Block block;
    Composer within = node.within(block);
    block.results = node.call(attribute, {}, within);
    return block;
  };
  Block yes = block_of("then_branch");
  return add_if(node, node.input(0), std::move(yes), block_of("else_branch"));
}

// What a body declares of a product's shape is all that a loop of no trips has to go by.
Dims declared_shape(const ValueProto& product) {
  Dims shape;
  if (!product.type.shape) return shape;
  for (const TypeProto::Dimension& dimension : *product.type.shape)
    shape.push_back(std::max<int64_t>(dimension.size, 0));
  return shape;
}

ValueId stack(Composer& composer, ValueId sequence, int64_t axis, Dims shape_if_empty) {
  return composer.add<ops::JoinSequence>(
      {sequence}, axis, /*on_new_axis=*/true,
      TensorType{composer.dtype(sequence), std::move(shape_if_empty)});
}

ValueId unstack(Composer& composer, ValueId tensor, int64_t axis) {
  return composer.add<ops::SplitToSequence>({tensor, kAbsent}, axis, /*keep_axis=*/false);
}

// Some bodies take the trip's number and the condition as lists of one.
ValueId as_declared(Composer& body, ValueId value, const ValueProto& declared) {
  const auto& shape = declared.type.shape;
  return shape && shape->size() == 1 ? body.reshape(value, body.ints({1})) : value;
}

Outputs loop(NodeContext& node) {
  constexpr size_t kFirst = ops::Loop::kFirstCarried;
  const size_t carried = std::max(node.input_count(), kFirst) - kFirst;
  const GraphProto& body = node.subgraph("body", kFirst + carried);
  if (body.outputs.empty()) fail(ErrorKind::kDamaged, "its body gives no condition.");
  LoopBuilder builder(node, node.optional_input(0), node.optional_input(1));
  Values arguments{as_declared(builder.body(), builder.trip(), body.inputs[0]),
                   as_declared(builder.body(), builder.condition(), body.inputs[1])};
  for (size_t i = kFirst; i < kFirst + carried; ++i) {
    const bool wrap = body.inputs[i].type.is_optional && !node.type(node.input(i)).optional;
    arguments.push_back(
        builder.carry(wrap ? node.add<ops::MakeOptional>({node.input(i)}) : node.input(i)));
  }
  const Values results = node.call("body", arguments, builder.body());
  Outputs outputs = std::move(builder).finish(results[0], {results.begin() + 1, results.end()});
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (i >= carried) {
      outputs[i] = stack(node, outputs[i], 0, declared_shape(body.outputs[i + 1]));
    } else if (node.type(outputs[i]).optional && !node.type(results[i + 1]).optional) {
      outputs[i] = node.add<ops::OptionalContent>({outputs[i]});
    }
  }
  return outputs;
}

// A loop with a trip for each place in `sequences`. `step(body, values)` is given the states and
// then an item of each sequence, and returns the next states and then the trip's products.
template <class Step>
Values zip(Composer& composer, const Values& states, const Values& sequences, const Step& step) {
  LoopBuilder builder(composer, composer.add<ops::SequenceLength>(sequences), kAbsent);
  Values values;
  for (const ValueId state : states) values.push_back(builder.carry(state));
  for (const ValueId sequence : sequences)
    values.push_back(builder.body().add<ops::SequenceAt>({sequence, builder.trip()}));
  Values results = step(builder.body(), values);
  const ValueId unchanged = builder.condition();
  return std::move(builder).finish(unchanged, std::move(results));
}

Outputs sequence_map(NodeContext& node) {
  Values arguments = node.all_inputs();
  const auto is_mapped = [&](size_t i) { return i == 0 || node.type(arguments[i]).sequence; };
  Values sequences;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (is_mapped(i)) sequences.push_back(arguments[i]);
  }
  return zip(node, {}, sequences, [&](Composer& body, const Values& items) {
    for (size_t i = 0, next = 0; i < arguments.size(); ++i) {
      if (is_mapped(i)) arguments[i] = items[next++];
    }
    return node.call("body", arguments, body);
  });
}

// How a Scan walks along one of its inputs or outputs.
struct Walk {
  int64_t axis = 0;
  bool backwards = false;

  ValueId oriented(Composer& composer, ValueId tensor) const {
    if (!backwards) return tensor;
    return composer.slice(tensor, axis, composer.ints({-1}), composer.ints({-Composer::kEnd}), -1);
  }
};

Dims one_for_each(NodeContext& node, std::string_view attribute, size_t count) {
  Dims values = node.has(attribute) ? node.integers(attribute) : Dims(count, 0);
  if (values.size() != count)
    fail(ErrorKind::kDamaged, "its \"{}\" has {} items, but needs {}.", attribute, values.size(),
         count);
  return values;
}

std::vector<Walk> walks_of(NodeContext& node, std::string_view axes, std::string_view directions,
                           size_t count) {
  std::vector<Walk> walks;
  for (const int64_t axis : one_for_each(node, axes, count)) walks.push_back({axis});
  const Dims flags = one_for_each(node, directions, count);
  for (size_t i = 0; i < count; ++i) walks[i].backwards = flags[i] != 0;
  return walks;
}

size_t count_states(NodeContext& node, size_t values) {
  const int64_t scanned = node.integer("num_scan_inputs");
  if (scanned < 1 || std::cmp_greater(scanned, values))
    fail(ErrorKind::kDamaged, "it scans {} of its {} inputs.", scanned, values);
  const size_t states = values - scanned;
  if (const size_t given = node.subgraph("body", values).outputs.size(); given < states)
    fail(ErrorKind::kDamaged, "it has {} states, but its body gives {}.", states, given);
  return states;
}

// `values` are the states and then the scanned tensors.
Values scan_once(NodeContext& node, Composer& composer, const Values& values) {
  const size_t states = count_states(node, values.size());
  const std::vector<ValueProto>& declared = node.subgraph("body", values.size()).outputs;
  const std::vector<Walk> reading =
      walks_of(node, "scan_input_axes", node.opset() < 9 ? "directions" : "scan_input_directions",
               values.size() - states);
  const std::vector<Walk> writing =
      walks_of(node, "scan_output_axes", "scan_output_directions", declared.size() - states);
  Values sequences;
  for (size_t i = 0; i < reading.size(); ++i)
    sequences.push_back(
        unstack(composer, reading[i].oriented(composer, values[states + i]), reading[i].axis));
  const Values initial(values.data(), values.data() + states);
  Values outputs = zip(composer, initial, sequences, [&](Composer& body, const Values& arguments) {
    return node.call("body", arguments, body);
  });
  for (size_t i = states; i < outputs.size(); ++i) {
    const Walk& walk = writing[i - states];
    outputs[i] = walk.oriented(composer,
                               stack(composer, outputs[i], walk.axis, declared_shape(declared[i])));
  }
  return outputs;
}

// Scans only the first `length` steps, and pads the products with zeros for the others.
Values scan_part(NodeContext& node, Composer& composer, Values values, ValueId length) {
  const size_t states = count_states(node, values.size());
  const ValueId used = composer.unsqueeze(length, {0});
  const ValueId rest = composer.minus(composer.size(values.back(), 0), used);
  const ValueId parts = composer.concat({used, rest});
  for (size_t i = states; i < values.size(); ++i)
    values[i] = composer.add(std::make_unique<ops::Split>(0, 2), {values[i], parts}, 2)[0];
  Values outputs = scan_once(node, composer, values);
  const ValueId zero = composer.ints({0});
  for (size_t i = states; i < outputs.size(); ++i) {
    outputs[i] = composer.add<ops::Pad>({outputs[i], composer.concat({zero, rest}), kAbsent, zero},
                                        kernels::Border::kZero);
  }
  return outputs;
}

// In opset 8 everything has a batch axis in front, and each row may have a length of its own.
Outputs scan_batch(NodeContext& node) {
  Values rows;
  for (size_t i = 1; i < node.input_count(); ++i) rows.push_back(unstack(node, node.input(i), 0));
  const size_t count = rows.size();
  const size_t states = count_states(node, count);
  const ValueId lengths = node.optional_input(0);
  if (lengths != kAbsent) rows.push_back(unstack(node, lengths, 0));
  Outputs outputs = zip(node, {}, rows, [&](Composer& body, const Values& row) {
    return lengths == kAbsent ? scan_once(node, body, row)
                              : scan_part(node, body, {row.begin(), row.end() - 1}, row.back());
  });
  for (size_t i = 0; i < outputs.size(); ++i) {
    Dims shape = declared_shape(node.subgraph("body", count).outputs[i]);
    if (i >= states) shape.insert(shape.begin(), 0);
    outputs[i] = stack(node, outputs[i], 0, std::move(shape));
  }
  return outputs;
}

Outputs scan(NodeContext& node) {
  return node.opset() < 9 ? scan_batch(node) : scan_once(node, node, node.all_inputs());
}

constexpr Lowering kControlLowerings[] = {
    {"If", branch, kAnyType},
    {"Loop", loop, kAnyValue},
    {"Scan", scan, kAnyType},
    {"SequenceMap", sequence_map, kAnyValue},
};

}  // namespace

std::span<const Lowering> control_lowerings() { return kControlLowerings; }

}  // namespace rush::formats::onnx

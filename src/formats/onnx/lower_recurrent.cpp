// RNN, GRU and LSTM: for each direction, one product over all steps and then the recurrence.

#include <algorithm>
#include <cctype>

#include "formats/onnx/lowerings.h"
#include "ops/packed_matrices.h"
#include "ops/recurrent.h"

namespace rush::formats::onnx {
namespace {

using kernels::Cell;
using kernels::GateFunction;
using ops::Recurrent;

struct NamedFunction {
  std::string_view name;
  GateFunction defaults;
  int parameters;  // none, alpha, or alpha and beta
};

constexpr NamedFunction kFunctions[] = {
    {"sigmoid", {GateFunction::Kind::kSigmoid}, 0},
    {"tanh", {GateFunction::Kind::kTanh}, 0},
    {"relu", {GateFunction::Kind::kRelu}, 0},
    {"softsign", {GateFunction::Kind::kSoftsign}, 0},
    {"softplus", {GateFunction::Kind::kSoftplus}, 0},
    {"leakyrelu", {GateFunction::Kind::kLeakyRelu, 0.01F}, 1},
    {"thresholdedrelu", {GateFunction::Kind::kThresholdedRelu, 1}, 1},
    {"elu", {GateFunction::Kind::kElu, 1}, 1},
    {"hardsigmoid", {GateFunction::Kind::kHardSigmoid, 0.2F, 0.5F}, 2},
    {"affine", {GateFunction::Kind::kAffine, 1, 0}, 2},
    {"scaledtanh", {GateFunction::Kind::kScaledTanh, 1, 1}, 2},
};

const NamedFunction& function_named(std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const NamedFunction& function : kFunctions) {
    if (std::ranges::equal(name, function.name, {}, lower)) return function;
  }
  fail(ErrorKind::kUnsupported, "with activation {}", quote(name));
}

// Each function takes the next alpha and the next beta, if it has any use for them.
std::vector<GateFunction> stated_functions(NodeContext& node) {
  const std::vector<float> alphas = node.reals("activation_alpha");
  const std::vector<float> betas = node.reals("activation_beta");
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<GateFunction> functions;
  for (const std::string_view name : node.texts("activations")) {
    const NamedFunction& named = function_named(name);
    GateFunction& function = functions.emplace_back(named.defaults);
    if (named.parameters > 0 && alpha != alphas.end()) function.alpha = *alpha++;
    if (named.parameters > 1 && beta != betas.end()) function.beta = *beta++;
  }
  return functions;
}

void assign_functions(NodeContext& node, std::vector<Cell>& cells) {
  const std::vector<GateFunction> functions = stated_functions(node);
  if (functions.empty()) return;
  std::vector<GateFunction*> slots;
  for (Cell& cell : cells) {
    if (cell.kind != Cell::Kind::kPlain) slots.push_back(&cell.gate);
    slots.push_back(&cell.candidate);
    if (cell.kind == Cell::Kind::kLstm) slots.push_back(&cell.memory);
  }
  // The default of a plain RNN names two, also for one direction.
  if (functions.size() != slots.size() && (slots.size() != 1 || functions.size() != 2)) {
    fail(ErrorKind::kDamaged, "it names {} activations, but takes {}.", functions.size(),
         slots.size());
  }
  for (size_t i = 0; i < slots.size(); ++i) *slots[i] = functions[i];
}

// One for each direction.
std::vector<Cell> cells_of(NodeContext& node, Cell::Kind kind) {
  enum class Direction : uint8_t { kForward, kReverse, kBoth };
  const auto direction = node.choose<Direction>("direction", {{"forward", Direction::kForward},
                                                              {"reverse", Direction::kReverse},
                                                              {"bidirectional", Direction::kBoth}});
  Cell cell{.kind = kind};
  cell.clip = node.real("clip", cell.clip);
  if (!(cell.clip >= 0))
    fail(ErrorKind::kDamaged, "its clip is {}, but must be positive.", cell.clip);
  cell.coupled_forget = kind == Cell::Kind::kLstm && node.flag("input_forget");
  cell.reset_after_product = kind == Cell::Kind::kGru && node.flag("linear_before_reset");
  std::vector<Cell> cells(direction == Direction::kBoth ? 2 : 1, cell);
  cells.back().backwards = direction != Direction::kForward;
  assign_functions(node, cells);
  return cells;
}

// One direction's share of the node's inputs. All but the lengths keep a leading axis of size 1.
struct Parameters {
  ValueId weights;
  ValueId recurrent_weights;
  ValueId bias;
  ValueId lengths;
  ValueId state;
  ValueId memory;
  ValueId peepholes;
};

Outputs one_direction(Composer& c, const Cell& cell, ValueId sequence, const Parameters& given) {
  const bool gru = cell.kind == Cell::Kind::kGru;
  const auto packed = [&](ValueId matrix) { return c.add<ops::PackMatrices>({matrix}); };
  std::vector<ValueId> inputs(Recurrent::kWeightShape + 1, kAbsent);
  inputs[0] = c.matmul(sequence, c.swap_last_two(c.squeeze(given.weights, {0})));
  if (given.bias != kAbsent) {
    // The input's biases, and then the state's. That of a GRU's candidate may be reset.
    std::vector<ValueId> parts = c.split(given.bias, 1, gru ? 6 : 2);
    for (size_t i = 0; i < (gru ? 2 : 1); ++i)
      parts[i] = c.plus(parts[i], parts[i + parts.size() / 2]);
    if (gru) inputs[Recurrent::kCandidateBias] = parts.back();
    parts.resize(parts.size() / 2);
    inputs[0] = c.plus(inputs[0], c.squeeze(c.concat(parts, 1), {0}));
  }
  if (gru) {
    const std::vector<ValueId> gates = c.split(given.recurrent_weights, 1, 3);
    inputs[Recurrent::kWeights] = packed(c.concat({gates[0], gates[1]}, 1));
    inputs[Recurrent::kCandidateWeights] = packed(gates[2]);
  } else {
    inputs[Recurrent::kWeights] = packed(given.recurrent_weights);
  }
  inputs[Recurrent::kPeepholes] = given.peepholes;
  inputs[Recurrent::kState] = given.state;
  inputs[Recurrent::kMemory] = given.memory;
  inputs[Recurrent::kLengths] = given.lengths;
  inputs[Recurrent::kWeightShape] = c.shape(given.recurrent_weights);
  auto op = std::make_unique<Recurrent>(cell);
  const size_t outputs = op->output_count();
  return c.add(std::move(op), std::move(inputs), outputs);
}

Outputs recurrent_with(NodeContext& node, Cell::Kind kind, ValueId weights,
                       ValueId recurrent_weights) {
  node.ignore("hidden_size");  // the weights tell it
  node.ignore("output_sequence");
  const std::vector<Cell> cells = cells_of(node, kind);
  const bool lstm = kind == Cell::Kind::kLstm;
  const bool batch_first = node.flag("layout");
  const auto swapped = [&](ValueId value) {
    return batch_first && value != kAbsent ? node.transpose(value, {1, 0, 2}) : value;
  };
  const ValueId sequence = swapped(node.input(0));
  Outputs outputs;
  for (size_t direction = 0; direction < cells.size(); ++direction) {
    const auto share = [&](ValueId value) {
      return cells.size() == 2 && value != kAbsent ? node.split(value, 0, 2)[direction] : value;
    };
    const Parameters given{.weights = share(weights),
                           .recurrent_weights = share(recurrent_weights),
                           .bias = share(node.optional_input(3)),
                           .lengths = node.optional_input(4),
                           .state = share(swapped(node.optional_input(5))),
                           .memory = lstm ? share(swapped(node.optional_input(6))) : kAbsent,
                           .peepholes = lstm ? share(node.optional_input(7)) : kAbsent};
    Outputs made = one_direction(node, cells[direction], sequence, given);
    for (size_t i = 0; i < outputs.size(); ++i) made[i] = node.concat({outputs[i], made[i]}, -3);
    outputs = std::move(made);
  }
  if (batch_first) outputs[0] = node.transpose(outputs[0], {2, 0, 1, 3});
  for (size_t i = 1; i < outputs.size(); ++i) outputs[i] = swapped(outputs[i]);
  return outputs;
}

Outputs recurrent(NodeContext& node, Cell::Kind kind) {
  return recurrent_with(node, kind, node.input(1), node.input(2));
}

// The weights are transposed, with a scale for each direction or for each of its columns. The input
// and the state stay in float32, where ONNX Runtime rounds them to 8 bits for each product.
Outputs dynamic_quantize_lstm(NodeContext& node) {
  const auto real_weights = [&](size_t index, size_t scale_index) {
    const ValueId codes = node.cast(node.input(index), DType::kFloat32);
    const auto by_column = [&](ValueId parameter) {
      return node.reshape(node.cast(parameter, DType::kFloat32),
                          node.concat({node.size(codes, 0), node.ints({1, -1})}));
    };
    const ValueId centred = node.minus(codes, by_column(node.input(scale_index + 1)));
    return node.swap_last_two(node.times(centred, by_column(node.input(scale_index))));
  };
  const ValueId weights = real_weights(1, 8);
  return recurrent_with(node, Cell::Kind::kLstm, weights, real_weights(2, 10));
}

constexpr Lowering kRecurrentLowerings[] = {
    {"GRU", [](NodeContext& node) { return recurrent(node, Cell::Kind::kGru); }},
    {"LSTM", [](NodeContext& node) { return recurrent(node, Cell::Kind::kLstm); }},
    {"RNN", [](NodeContext& node) { return recurrent(node, Cell::Kind::kPlain); }},
    {"com.microsoft::DynamicQuantizeLSTM", dynamic_quantize_lstm},
};

}  // namespace

std::span<const Lowering> recurrent_lowerings() { return kRecurrentLowerings; }

}  // namespace rush::formats::onnx

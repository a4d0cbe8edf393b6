#pragma once

// A vocabulary for writing a file's operator as operators of ours. Nothing here needs a rank or a
// size: what depends on them is shape arithmetic, which plans fold away.

#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "ops/dynamic.h"
#include "ops/elementwise.h"
#include "ops/op.h"
#include "ops/reduce.h"
#include "ops/window.h"

namespace rush::formats {

// Appends nodes to a block, all with one origin. Past an unsupported node types are kUnknown, and
// composing goes on only so that every other unsupported node can be listed too.
class Composer {
 public:
  static constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();

  Composer(Graph& graph, Block& block, Origin origin)
      : graph_(graph), block_(block), origin_(std::move(origin)) {}
  Composer(const Composer&) = default;
  Composer& operator=(const Composer&) = delete;
  virtual ~Composer() = default;

  Graph& graph() const { return graph_; }
  Block& block() const { return block_; }
  const Origin& origin() const { return origin_; }
  Origin& origin() { return origin_; }
  // For the nodes of a branch or a body.
  Composer within(Block& inner) const { return {graph_, inner, origin_}; }
  ValueType type(ValueId value) const { return graph_.values[value]; }
  DType dtype(ValueId value) const { return graph_.values[value].dtype; }

  std::vector<ValueId> add(std::unique_ptr<ops::Op> op, std::vector<ValueId> inputs,
                           size_t outputs);
  std::vector<ValueId> add(std::unique_ptr<ops::Dynamic> op, std::vector<ValueId> inputs,
                           size_t outputs);
  // A node with one output.
  template <class T, class... Arguments>
  ValueId add(std::vector<ValueId> inputs, Arguments&&... arguments) {
    using Base = std::conditional_t<std::is_base_of_v<ops::Op, T>, ops::Op, ops::Dynamic>;
    return add(std::unique_ptr<Base>(new T(std::forward<Arguments>(arguments)...)),
               std::move(inputs), 1)[0];
  }
  // Adds a node whose outputs are already made.
  virtual void add_node(Node node);

  // Constants.
  ValueId constant(Tensor tensor) { return graph_.add_constant(std::move(tensor)); }
  ValueId ints(const Dims& values) { return constant(Tensor::list(values)); }
  ValueId index(int64_t value) { return constant(Tensor::of(Dims{value}, {})); }  // a scalar
  ValueId number(double value, DType dtype);
  ValueId number_like(double value, ValueId other) { return number(value, dtype(other)); }
  // The same for a term or a factor: a negative one wraps around in an unsigned type.
  ValueId wrapped_like(float value, ValueId other);
  // Whether that keeps its value: not so for a fraction in an integer type.
  static bool holds(DType dtype, float value);

  // Types. These add nothing where the type is already right.
  ValueId cast(ValueId value, DType to);
  // float16 and bfloat16 become float32; kAbsent stays.
  ValueId widen(ValueId value);

  // Arithmetic, with broadcasting.
  ValueId binary(ops::Binary::Kind kind, ValueId a, ValueId b);
  ValueId plus(ValueId a, ValueId b) { return binary(ops::Binary::Kind::kAdd, a, b); }
  ValueId minus(ValueId a, ValueId b) { return binary(ops::Binary::Kind::kSubtract, a, b); }
  ValueId times(ValueId a, ValueId b) { return binary(ops::Binary::Kind::kMultiply, a, b); }
  ValueId over(ValueId a, ValueId b) { return binary(ops::Binary::Kind::kDivide, a, b); }
  ValueId equal(ValueId a, ValueId b) { return binary(ops::Binary::Kind::kEqual, a, b); }
  ValueId less(ValueId a, ValueId b) { return binary(ops::Binary::Kind::kLess, a, b); }
  ValueId unary(ops::Unary::Kind kind, ValueId value);
  ValueId activate(ValueId value, const kernels::Activation& activation);
  ValueId where(ValueId condition, ValueId yes, ValueId no);
  // Empty `axes` means all of them.
  ValueId reduce(ops::Reduce::Kind kind, ValueId value, const Dims& axes, bool keep_dims);
  ValueId matmul(ValueId a, ValueId b);
  // The bias may be absent.
  ValueId convolve(ValueId input, ValueId weights, ValueId bias, ops::Window window,
                   int64_t groups);

  // Shapes, as int64 lists. Negative axes count from the end.
  ValueId shape(ValueId value, int64_t first = 0, int64_t end = kEnd);
  ValueId size(ValueId value, int64_t axis);  // a list of one
  ValueId range(ValueId count);               // 0, 1, ..., count - 1

  // Views and movement. In a new shape, 0 is a size like any other.
  ValueId reshape(ValueId value, ValueId new_shape);
  ValueId expand(ValueId value, ValueId new_shape);
  ValueId unsqueeze(ValueId value, const Dims& axes);
  ValueId squeeze(ValueId value, const Dims& axes);
  ValueId transpose(ValueId value, const Dims& order);
  ValueId swap_last_two(ValueId value);
  // The bounds are lists of one.
  ValueId slice(ValueId value, int64_t axis, ValueId first, ValueId end, int64_t step = 1);
  ValueId crop(ValueId value, int64_t axis, int64_t first, int64_t end, int64_t step = 1) {
    return slice(value, axis, ints({first}), ints({end}), step);
  }
  // Only the last part may be smaller.
  std::vector<ValueId> split(ValueId value, int64_t axis, size_t parts);
  ValueId gather(ValueId value, ValueId indices, int64_t axis);
  ValueId concat(std::vector<ValueId> parts, int64_t axis = 0);

 private:
  std::vector<ValueType> types_of(const std::vector<ValueId>& values) const;

  Graph& graph_;
  Block& block_;
  Origin origin_;
};

}  // namespace rush::formats

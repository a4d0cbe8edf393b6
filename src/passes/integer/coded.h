#pragma once

// The parts of fuse_quantized, and what they ask about a graph's values.

#include <optional>

#include "ops/code_format.h"
#include "ops/quantize.h"
#include "passes/rewriter.h"

namespace rush::passes {

// A float32 value that a Dequantize makes from 8-bit codes.
struct Coded {
  ValueId codes;
  ValueId scale;
  ValueId zero;  // may be absent
  ops::Granularity granularity;
  DType dtype;
  bool has_one_scale;
  // Where that scale and the zero point are constant, and the scale is positive and finite.
  std::optional<ops::CodeFormat> format;
};

std::optional<Coded> find_coded(const Rewriter& rewriter, ValueId value);
// Of a Quantize or a Dequantize, if it is like a Coded's.
std::optional<ops::CodeFormat> constant_format(const Graph& graph, const Node& node);
std::optional<Dims> evident_shape(const Rewriter& rewriter, ValueId value);
// Whether each element of a node's result is one of its first input, or the largest of some.
bool only_moves_elements(const Node& node);
ValueId add_zero_point(Graph& graph, const ops::CodeFormat& format);

// Where no caller can see them, makes codes of the type that the kernels multiply.
void choose_code_types(Graph& graph, DType native);
// Moves the codes instead of their real values.
void move_codes(Graph& graph);
// Convolutions and matrix products of codes become integer ones, with float32 results.
void fuse_integer_products(Graph& graph, const ops::Cpu& cpu);
// Each Quantize takes in what lies between it and the codes before.
void fuse_requantization(Graph& graph);
// The same for functions of one tensor of codes. Returns whether the Quantize was one.
bool fuse_look_up(Rewriter& rewriter, Node& quantize);

}  // namespace rush::passes

#pragma once

// The C++ objects in which PyTorch keeps the weights of quantised layers. A file has each as the
// plain tensors that it was packed from, so here packing is only keeping them. Reading one checks
// it, and throws kDamaged.

#include "formats/torch/aten/call.h"

namespace rush::torch {

struct PackedLinear {
  static PackedLinear from(const IValue& object);
  IValue to_object() const;

  bool is_half() const { return !weight.is<Quantized>(); }

  IValue weight;  // [outputs, inputs]: quantised, or floats that are to be rounded to float16
  IValue bias;    // or None
};

struct PackedConvolution {
  // PyTorch packs one over a single axis as one over two, so it must be told the number.
  static PackedConvolution from(Recorder& r, const IValue& object, size_t axes);
  IValue to_object() const;

  Quantized weight;
  IValue bias;  // or None
  Dims stride;
  Dims padding;
  Dims dilation;
  Dims output_padding;
  int64_t groups;
  bool transposed;
};

struct PackedEmbedding {
  static PackedEmbedding from(const IValue& object);
  IValue to_object() const;

  Quantized table;  // with a scale for each row
};

// One direction of a recurrent layer.
struct PackedCell {
  static PackedCell from(const IValue& object);
  static IValue object_of(const IValue& input, const IValue& state, bool reduce_range);

  PackedLinear input;
  PackedLinear state;
  bool reduce_range = false;
};

// Whether it is what PackedLinear reads.
bool is_packed_linear(const IValue& object);

}  // namespace rush::torch

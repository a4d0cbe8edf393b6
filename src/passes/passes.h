#pragma once

// Rewrites that hold for every input shape, a file for each.

#include "graph/graph.h"
#include "ops/op.h"

namespace rush::passes {

// For any device.
void remove_identities(Graph& graph);
void fold_constants(Graph& graph, const ops::Cpu& cpu);
// Also lets go of the constants that nothing reads.
void remove_dead_nodes(Graph& graph);
// Makes one node of each list that is put together from sizes, since every plan evaluates them.
void collapse_sizes(Graph& graph);
// Turns bounds by constants into clamps, and x * sigmoid(x) and its kin into one function.
void recognise_activations(Graph& graph);
void recognise_gelu(Graph& graph);
// Layer norms and RMS norms that are spelled out as means and roots.
void recognise_norms(Graph& graph);
// Two products with a softmax between them.
void recognise_attention(Graph& graph);
// Folds batch norms, and products and sums with a constant for each channel, into the convolution
// or matrix product before them.
void fold_channel_constants(Graph& graph);
// Folds a Pad into the convolution after it.
void fuse_padding(Graph& graph);

// For the CPU.
void fuse_epilogues(Graph& graph);
// Returns the bytes that the packed weights take.
size_t pack_weights(Graph& graph);

// All of the above in order, or for a plain model only those that change no arithmetic. Returns
// the bytes that the graph's weights then take.
size_t optimise(Graph& graph, const ops::Cpu& cpu);

}  // namespace rush::passes

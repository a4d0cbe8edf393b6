#include "passes/passes.h"

namespace rush::passes {

size_t optimise(Graph& graph, const ops::Cpu& cpu) {
  remove_identities(graph);
  remove_dead_nodes(graph);
  fold_constants(graph, cpu);
  if (!cpu.plain) {
    collapse_sizes(graph);
    recognise_activations(graph);
    recognise_gelu(graph);
    recognise_norms(graph);
    recognise_attention(graph);
    fold_channel_constants(graph);
    fuse_padding(graph);
    fuse_epilogues(graph);
  }
  remove_dead_nodes(graph);
  size_t bytes = pack_weights(graph);
  for (const ValueInfo& value : graph.values) {
    if (value.constant) bytes += value.constant->bytes();
  }
  return bytes;
}

}  // namespace rush::passes

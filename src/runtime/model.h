#pragma once

#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "graph/graph.h"
#include "ops/op.h"
#include "runtime/port_names.h"

namespace rush {

struct ModelOptions {
  std::string name = "model";  // for messages
  int threads = 0;             // 0 chooses
  bool plain = false;
  std::string instruction_set;  // empty takes the best
  uint64_t seed = 0;            // for random operators; 0 takes a new one
};

// An optimised graph with its packed weights. Any number of sessions may use it at once.
class Model {
 public:
  // Throws for options that cannot be met, so that this can be told before a file is read.
  static void check(const ModelOptions& options);
  Model(Graph graph, const ModelOptions& options);

  const std::string& name() const { return name_; }
  const Graph& graph() const { return graph_; }
  const ops::Cpu& cpu() const { return cpu_; }
  ThreadPool& pool() const { return pool_; }
  size_t weight_bytes() const { return weight_bytes_; }
  uint64_t seed() const { return seed_; }
  const PortNames& input_names() const { return input_names_; }
  const PortNames& output_names() const { return output_names_; }

 private:
  std::string name_;
  Graph graph_;
  ops::Cpu cpu_;
  size_t weight_bytes_;
  uint64_t seed_;
  PortNames input_names_;
  PortNames output_names_;
  mutable ThreadPool pool_;
};

}  // namespace rush

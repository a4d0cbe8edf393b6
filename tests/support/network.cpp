#include "support/network.h"

#include "ops/evaluate.h"

namespace rush::test {

ValueId Network::input(const Tensor& example) {
  graph_.inputs.push_back(
      {.name = fmt::format("x{}", graph_.inputs.size()), .dtype = example.dtype});
  graph_.arguments.push_back(graph_.add_value(example.dtype));
  eager_.push_back(example);
  return graph_.arguments.back();
}

ValueId Network::constant(const Tensor& tensor) {
  eager_.push_back(tensor);
  return graph_.add_constant(tensor);
}

ValueId Network::add(std::unique_ptr<ops::Op> op, const std::vector<ValueId>& inputs) {
  std::vector<const Tensor*> tensors;
  tensors.reserve(inputs.size());
  for (const ValueId input : inputs) tensors.push_back(input != kAbsent ? &eager_[input] : nullptr);
  const ops::Cpu cpu{kernels::find_kernel_set(""), /*plain=*/true};
  Node node{.inputs = inputs, .origin = {fmt::format("n{}", eager_.size()), "Op"}};
  for (const Tensor& result : ops::evaluate(*op, tensors, cpu)) {
    node.outputs.push_back(graph_.add_value(result.dtype));
    graph_.values.back().name = fmt::format("v{}", node.outputs.back());
    eager_.push_back(result);
  }
  node.operation = std::move(op);
  return graph_.body.nodes.emplace_back(std::move(node)).outputs[0];
}

std::unique_ptr<Session> Network::load(const std::vector<ValueId>& outputs,
                                       const ModelOptions& options) {
  graph_.body.results = outputs;
  for (const ValueId output : outputs) {
    graph_.outputs.push_back(
        {.name = fmt::format("y{}", graph_.outputs.size()), .dtype = eager_[output].dtype});
  }
  auto session =
      std::make_unique<Session>(std::make_shared<Model>(std::exchange(graph_, {}), options));
  const Graph& graph = static_cast<const Model&>(session->model()).graph();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    session->bind_input(graph.inputs[i].name, make_value(eager_[graph.arguments[i]]));
  }
  return session;
}

std::unique_ptr<Session> Network::check(const std::vector<ValueId>& outputs,
                                        const ModelOptions& options) {
  std::unique_ptr<Session> session = load(outputs, options);
  session->run();
  for (size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_TRUE(is_close(output_of(*session, i), eager_[outputs[i]], 1e-4)) << "output " << i;
  }
  return session;
}

Tensor output_of(const Session& session, size_t index) {
  return session.output(index)->as<Tensor>()->clone();
}

std::string kernels_of(const Session& session) {
  std::string names;
  for (const Trace::Row& row : session.trace().rows()) {
    names.append(names.empty() ? "" : " ").append(row.entry->step.kernel);
  }
  return names;
}

uint64_t flops_of(const Session& session, std::string_view kernel) {
  uint64_t flops = 0;
  for (const Trace::Row& row : session.trace().rows()) {
    if (row.entry->step.kernel == kernel) flops += row.entry->step.flops;
  }
  return flops;
}

Tensor KernelTest::run(const std::function<ValueId(Network&)>& build) {
  std::vector<Tensor> results;
  for (const int threads : {1, 3}) {
    Network network;
    const auto session =
        network.load({build(network)}, {.threads = threads, .instruction_set = kernel_set().name});
    EXPECT_EQ(&session->model().cpu().kernels, &kernel_set());
    session->run();
    results.push_back(output_of(*session));
  }
  EXPECT_TRUE(is_identical(results[1], results[0])) << "the threads changed the result";
  return results[0];
}

}  // namespace rush::test

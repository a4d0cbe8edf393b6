#include <memory>
#include <utility>

#include "ops/integer_elementwise.h"
#include "ops/integer_pool.h"
#include "ops/integer_product.h"
#include "ops/movement.h"
#include "passes/integer/coded.h"

namespace rush::passes {
namespace {

// A Quantize, with the clamp before it if there is one.
class Requantization {
 public:
  Requantization(Rewriter& rewriter, Node& quantize, const ops::CodeFormat& format)
      : rewriter_(rewriter),
        quantize_(quantize),
        format_(format),
        range_(format.range()),
        source_(rewriter.sole_producer(quantize.inputs[0])) {
    const auto* function = source_ != nullptr ? source_->as<ops::Activate>() : nullptr;
    if (function == nullptr) return;
    const kernels::Activation& bounds = function->activation;
    if (bounds.function != kernels::Function::kClamp || !(bounds.alpha <= bounds.beta)) return;
    range_ = format.range(bounds.alpha, bounds.beta);
    clamp_ = std::exchange(source_, rewriter.sole_producer(source_->inputs[0]));
  }

  void fuse() {
    if (source_ == nullptr) return;
    if (auto* product = source_->as<ops::IntegerProduct>()) return fuse_product(*product);
    if (const auto* binary = source_->as<ops::Binary>()) return fuse_binary(binary->kind);
    if (const auto* pool = source_->as<ops::Pool>()) return fuse_pool(*pool);
    if (const auto* reduce = source_->as<ops::Reduce>()) return fuse_mean(*reduce);
    if (source_->as<ops::Concat>() != nullptr) fuse_concat();
  }

 private:
  std::optional<Coded> constant_coded(size_t input) const {
    const std::optional<Coded> coded = find_coded(rewriter_, source_->inputs[input]);
    return coded && coded->format ? coded : std::nullopt;
  }

  std::unique_ptr<ops::Op> copy_of_clamp() const {
    return std::make_unique<ops::Activate>(clamp_->as<ops::Activate>()->activation);
  }
  std::unique_ptr<ops::Op> copy_of_quantize() const {
    return std::make_unique<ops::Quantize>(quantize_.as<ops::Quantize>()->target,
                                           ops::kWholeTensor);
  }

  // The source, which the caller has rewritten, takes the Quantize's place.
  void take_over() {
    if (clamp_ != nullptr) Rewriter::absorb(*source_, *clamp_);
    Node& fused = clamp_ != nullptr ? *clamp_ : *source_;
    fused.outputs = quantize_.outputs;
    quantize_ = std::exchange(fused, {});
  }

  // The block that stands in for the source must end as the source will.
  void extend_fallback(Block& block) const {
    const auto append = [&](std::unique_ptr<ops::Op> op, const Node& like, DType dtype) {
      Node node{.operation = std::move(op), .inputs = like.inputs, .origin = like.origin};
      node.inputs[0] = block.results[0];
      node.outputs = block.results = {rewriter_.graph().add_value(dtype)};
      block.nodes.push_back(std::move(node));
    };
    if (clamp_ != nullptr) append(copy_of_clamp(), *clamp_, DType::kFloat32);
    append(copy_of_quantize(), quantize_, format_.dtype);
  }

  void fuse_product(ops::IntegerProduct& product) {
    for (Block& block : source_->blocks) extend_fallback(block);
    for (const size_t input : {ops::IntegerProduct::kScale, ops::IntegerProduct::kShift}) {
      if (source_->input(input) == kAbsent) continue;
      source_->inputs[input] =
          rewriter_.insert(std::make_unique<ops::Binary>(ops::Binary::Kind::kDivide),
                           {source_->inputs[input], quantize_.inputs[1]}, DType::kFloat32);
    }
    product.result_type = format_.dtype;
    product.result_range = range_;
    take_over();
  }

  void fuse_binary(ops::Binary::Kind kind) {
    if (kind > ops::Binary::Kind::kMultiply) return;
    const std::optional<Coded> a = constant_coded(0);
    const std::optional<Coded> b = constant_coded(1);
    if (!a || !b) return;
    source_->operation =
        std::make_unique<ops::IntegerBinary>(kind, *a->format, *b->format, format_, range_);
    source_->inputs = {a->codes, b->codes};
    take_over();
  }

  void fuse_pool(const ops::Pool& pool) {
    using Kind = ops::Pool::Kind;
    const std::optional<Coded> input = constant_coded(0);
    double taps = 1;
    for (const int64_t size : pool.kernel) taps *= static_cast<double>(size);
    if (!input || (pool.kind != Kind::kAverage && pool.kind != Kind::kAverageWithPadding) ||
        taps > ops::IntegerAverage::kMostTaps) {
      return;
    }
    source_->operation = std::make_unique<ops::IntegerPool>(
        ops::IntegerAverage::Formats{*input->format, format_, range_}, pool);
    source_->inputs = {input->codes};
    take_over();
  }

  // The nodes become the fused one's block, for the shapes to which it does not apply.
  void fuse_mean(const ops::Reduce& mean) {
    const std::optional<Coded> input = constant_coded(0);
    if (!input || mean.kind != ops::Reduce::Kind::kMean) return;
    Graph& graph = rewriter_.graph();
    Node fused{.operation = std::make_unique<ops::IntegerMean>(
                   ops::IntegerAverage::Formats{*input->format, format_, range_}, mean),
               .inputs = {input->codes, source_->input(1)},
               .outputs = quantize_.outputs,
               .origin = source_->origin};
    source_->inputs[0] = graph.add_value(DType::kFloat32);
    quantize_.outputs = {graph.add_value(format_.dtype)};
    Block& block = fused.blocks.emplace_back(Block{.results = quantize_.outputs});
    block.nodes.push_back({.operation = std::make_unique<ops::Dequantize>(ops::kWholeTensor),
                           .inputs = {input->codes, input->scale, input->zero},
                           .outputs = {source_->inputs[0]},
                           .origin = source_->origin});
    for (Node* node : {source_, clamp_, &quantize_}) {
      if (node != nullptr) block.nodes.push_back(std::exchange(*node, {}));
    }
    quantize_ = std::move(fused);
  }

  // Each part is requantised on its own, which for most is nothing.
  void fuse_concat() {
    for (size_t i = 0; i < source_->inputs.size(); ++i) {
      if (!constant_coded(i)) return;
    }
    for (ValueId& part : source_->inputs) {
      if (clamp_ != nullptr) part = rewriter_.insert(copy_of_clamp(), {part}, DType::kFloat32);
      part = rewriter_.insert(copy_of_quantize(), {part, quantize_.inputs[1], quantize_.input(2)},
                              format_.dtype);
      fuse_look_up(rewriter_, *rewriter_.producer(part));
    }
    take_over();
  }

  Rewriter& rewriter_;
  Node& quantize_;
  ops::CodeFormat format_;
  kernels::CodeRange range_;
  Node* source_;
  Node* clamp_ = nullptr;
};

}  // namespace

void fuse_requantization(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (node.as<ops::Quantize>() == nullptr) return;
    const std::optional<ops::CodeFormat> format = constant_format(graph, node);
    if (format && !fuse_look_up(rewriter, node)) Requantization(rewriter, node, *format).fuse();
  });
}

}  // namespace rush::passes

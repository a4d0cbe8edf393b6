// The part of Recorder that spares later recordings the operations on weights alone.

#include <algorithm>
#include <utility>

#include "formats/torch/record/derived_weights.h"
#include "formats/torch/record/keys.h"
#include "formats/torch/record/recorder.h"

namespace rush::torch {
namespace {

// Every operation is looked at, so a long list must not be walked.
constexpr size_t kLongestList = 64;

bool has_own_storage(const IValue& value) {
  const auto* tensor = value.as<TensorRef>();
  return tensor != nullptr && tensor->use_count() == 1 && (*tensor)->storage.use_count() == 1 &&
         (*tensor)->geometry == (*tensor)->storage->cover;
}

}  // namespace

std::optional<Tensor> Recorder::constant_of(const TensorObject& tensor) const {
  if (tensor.storage->contents.recorder != id_) return weights_of(tensor);
  if (tensor.elements.recorder != id_ || tensor.version != tensor.storage->version)
    return std::nullopt;
  const Tensor* constant = graph().constant(tensor.elements.value);
  return constant != nullptr ? std::optional(*constant) : std::nullopt;
}

bool Recorder::are_constants(Arguments arguments,
                             std::vector<std::weak_ptr<std::byte>>& large) const {
  const auto is_constant = [&](const IValue& item) {
    if (const auto* number = item.as<SymInt>()) return number->is_constant();
    const auto* tensor = item.as<TensorRef>();
    if (tensor == nullptr)
      return item.is_none() || item.is_number() || item.is<std::string>() || item.is<Device>();
    const std::optional<Tensor> constant = constant_of(**tensor);
    if (constant && constant->count() > kSmallCount) large.push_back(constant->memory);
    return constant.has_value();
  };
  return std::ranges::all_of(arguments, [&](const IValue& argument) {
    if (!argument.is<ListRef>() && !argument.is<TupleRef>()) return is_constant(argument);
    return argument.items().size() <= kLongestList &&
           std::ranges::all_of(argument.items(), is_constant);
  });
}

IValue Recorder::perform_on_weights(const void* identity, Arguments arguments, const void* body,
                                    IValue (*run)(const void*)) {
  DerivedWeights::Entry entry;
  if (!are_constants(arguments, entry.sources) || entry.sources.empty()) return run(body);
  entry.key = "o";
  append(entry.key, identity);
  describe_arguments(arguments, entry.key);

  if (const auto known = context().derived_weights.find(entry.key)) {
    std::vector<IValue> results;
    results.reserve(known->results.size());
    for (size_t i = 0; i < known->results.size(); ++i)
      results.emplace_back(tensor(add_weights(known->results[i]), known->orders[i]));
    return known->is_tuple ? IValue::tuple(std::move(results)) : results[0];
  }
  const uint64_t writes = writes_;
  IValue result = run(body);
  const auto* tuple = result.as<TupleRef>();
  if (writes_ != writes || (tuple != nullptr && !(*tuple)->names.empty())) return result;
  entry.is_tuple = tuple != nullptr;
  for (const IValue& item : entry.is_tuple ? Arguments(result.items()) : Arguments(&result, 1)) {
    if (!has_own_storage(item) || !is_weights(value(item))) return result;
    const Geometry& geometry = item.to_tensor()->geometry;
    entry.results.push_back(*graph().constant(value(item)));
    entry.orders.push_back(memory_order(geometry.shape, geometry.strides));
  }
  context().derived_weights.add(std::move(entry));
  return result;
}

}  // namespace rush::torch

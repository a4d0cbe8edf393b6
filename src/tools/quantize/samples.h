#pragma once

#include <string>
#include <vector>

#include "runtime/session.h"
#include "tools/quantize/quantize.h"

namespace rush::tools {

// A value for each of the original model's inputs; null where it has a default.
using Sample = std::vector<ValuePtr>;

// The caller's examples. None is kept, so there may be more than fit in memory.
class Samples {
 public:
  Samples(const Runnable& original, const QuantizeOptions& options)
      : original_(original), options_(options) {}

  size_t count() const { return options_.sample_names.size(); }
  // At most so many indices, from all parts of the list.
  std::vector<size_t> spread(size_t most) const;

  // Calls `use` with a sample, and adds its name to any Error from that.
  template <class Use>
  decltype(auto) with(size_t index, const Use& use) const {
    const ValuePtr given = options_.read_sample(index);
    return at_place(options_.sample_names[index], [&] { return use(checked(given)); });
  }
  // Binds those of its values that the session's model takes.
  void bind(const Sample& sample, Session& session) const;
  // Returns the tensors in the outputs, dense and in order.
  std::vector<Tensor> run(const Sample& sample, Session& session) const;

 private:
  Sample checked(const ValuePtr& given) const;

  const Runnable& original_;
  const QuantizeOptions& options_;
};

// Those in a list, tuple or dict too.
void append_tensors(const Value& value, std::vector<Tensor>& tensors);

}  // namespace rush::tools

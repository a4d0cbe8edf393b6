#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/outlet.h"
#include "runtime/segment.h"
#include "runtime/workbench.h"

namespace rush {

// The half of a session that depends on the model's format: its plans, and a module's state.
class Runner {
 public:
  struct Run {
    std::span<const ValuePtr> inputs;  // checked; null where nothing is bound
    std::span<Outlet> outlets;         // may be empty
    const std::vector<bool>& wanted;
    // Filled in for the wanted outputs.
    std::span<TensorType> types;
    // Without these it only prepares: no outlet is written, and no state changes.
    std::span<ValuePtr> results;
  };

  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  virtual void run(const Run& run, Workbench& bench) = 0;
  // Fills in `types` if the results are the model's outputs.
  virtual ValuePtr call(std::string_view method, std::span<const ValuePtr> arguments,
                        const Dict& keywords, std::span<TensorType> types, Workbench& bench) = 0;
  // Returns a module's state to what its file has.
  virtual void reset_state() {}
  // See Session::set_observer. Only a model that is one graph can be observed.
  virtual void set_observer(const Observer& /*observer*/) {}
  // The most working memory that a kept plan needs.
  virtual size_t most_working_bytes() const = 0;
};

}  // namespace rush

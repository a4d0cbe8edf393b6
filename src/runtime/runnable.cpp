#include "runtime/runnable.h"

#include <utility>

namespace rush {

Runnable::Runnable(std::shared_ptr<const Engine> engine, std::vector<Port> inputs,
                   std::vector<Port> outputs)
    : engine_(std::move(engine)),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      input_names_(inputs_, "input"),
      output_names_(outputs_, "output") {}

}  // namespace rush

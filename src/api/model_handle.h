#pragma once

#include <memory>
#include <vector>

#include "api/handles.h"
#include "runtime/model.h"

// NOLINTBEGIN(readability-identifier-naming): the C ABI names it.
struct rush_model {
  std::shared_ptr<const rush::Model> model;
  rush::ValuePtr metadata;
  // Each port's dimension names as C wants them.
  std::vector<std::vector<const char*>> input_dim_names;
  std::vector<std::vector<const char*>> output_dim_names;
};
// NOLINTEND(readability-identifier-naming)

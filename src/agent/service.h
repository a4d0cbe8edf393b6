#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rushlight/latency.hpp"

namespace rushlight::agent {

using Progress = std::function<void(std::string_view stage, size_t done, size_t total)>;

// What can be asked of a loaded model. The command asks it directly, and an agent on the command's
// behalf, so both measure alike.
class Service {
 public:
  explicit Service(const Model& model) : model_(model), session_(model) {}

  // `request` names one of the private functions below, which read the `details`.
  Value perform(std::string_view request, const Value& details, const Progress& progress);
  Session& session() { return session_; }

 private:
  Value describe() const;
  Value bind(const Value& details);
  Value run(const Value& details);
  Value reset();
  Value outputs() const;
  Value steps() const;
  Value bench(const Value& details);
  Value tune(const Value& details, const Progress& progress);
  Value record(const Value& details);
  Conditions conditions_in(const Value& details) const;

  const Model& model_;
  Session session_;
  Value inputs_;
  std::string method_;  // empty for a run of the bound inputs
  std::vector<size_t> selected_;
  Value result_;
};

}  // namespace rushlight::agent

#pragma once

#include <string>

#include "agent/client.h"
#include "options.h"

namespace rushlight::cli {

// The model of --remote, loaded on that device.
class Remote {
 public:
  // `here` is the same file, which this machine has loaded and so found sound.
  Remote(const Options& options, const Model& here);

  Value perform(std::string_view request, const Value& details, const agent::Progress& progress);
  double load_time() const { return load_time_; }

 private:
  template <class Body>
  auto naming_the_device(const Body& body) const;

  std::string address_;
  agent::Client client_;
  double load_time_;
};

}  // namespace rushlight::cli

#pragma once

#include <string>

#include "agent/channel.h"
#include "agent/service.h"

namespace rushlight::agent {

// Asks an agent what could be asked of a Service.
class Client {
 public:
  Client(const std::string& address, const std::string& token);

  Value perform(std::string_view request, const Value& details, const Progress& progress = {});

 private:
  Value await_reply(const Progress& progress);

  Channel channel_;
  uint64_t most_bytes_ = 0;
};

}  // namespace rushlight::agent

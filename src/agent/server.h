#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "agent/protocol.h"

namespace rushlight::agent {

// See rush_agent_options.
struct ServerOptions {
  std::string token;
  std::string address = kUsualAddress;
  uint64_t most_bytes = 1'000'000'000;
  Seconds most_time{600};
};

// Serves one client at a time, since two would spoil each other's timings.
class Server {
 public:
  explicit Server(ServerOptions options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  int port() const { return listener_.port(); }

 private:
  void serve();

  ServerOptions options_;
  std::atomic<bool> is_stopping_ = false;
  Listener listener_;
  std::thread thread_;
};

}  // namespace rushlight::agent

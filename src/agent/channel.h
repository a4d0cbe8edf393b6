#pragma once

// TCP, with a limit on every wait.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace rushlight::agent {

using Seconds = std::chrono::duration<double>;

// Carries frames: eight bytes for the size, and then so many. A failure is an Error.
class Channel {
 public:
  // `address` is "HOST:PORT".
  static Channel connect(const std::string& address, Seconds patience);
  Channel(Channel&&) noexcept;
  Channel& operator=(Channel&&) noexcept;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  void send(std::string_view frame, Seconds patience);
  // A larger frame is refused before it is read.
  std::string receive(uint64_t most_bytes, Seconds patience);

 private:
  friend class Listener;
  struct Connection;

  explicit Channel(const std::atomic<bool>* is_stopping);

  std::unique_ptr<Connection> connection_;
};

class Listener {
 public:
  // Its waits, and those of its channels, end soon after the flag is set.
  Listener(const std::string& address, const std::atomic<bool>& is_stopping);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int port() const { return port_; }
  // Nothing once it is stopping.
  std::optional<Channel> accept();

 private:
  struct Socket;

  std::unique_ptr<Socket> socket_;
  const std::atomic<bool>& is_stopping_;
  int port_ = 0;
};

}  // namespace rushlight::agent

#include "agent/channel.h"

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/write.hpp>
#include <charconv>
#include <thread>

#include "agent/message.h"

namespace rushlight::agent {
namespace {

using Tcp = asio::ip::tcp;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kStopCheckInterval(100);
// Memory is taken as the bytes come, and not on a peer's word.
constexpr uint64_t kReadChunk = 16 << 20;

Clock::time_point deadline_after(Seconds patience) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(patience);
}

Tcp::resolver::results_type resolve(asio::io_context& context, const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  uint16_t number = 0;
  const auto [end, fault] = std::from_chars(port.data(), port.data() + port.size(), number);
  if (host.empty() || fault != std::errc() || end != port.data() + port.size())
    refuse(RUSH_BAD_INPUT, "the address is not HOST:PORT. Give one such as 127.0.0.1:7878.");
  std::error_code error;
  auto found = Tcp::resolver(context).resolve(host, port, error);
  if (error)
    refuse(RUSH_NOT_FOUND, "the host cannot be found ({}). Check its name.", error.message());
  return found;
}

// Starts an operation with a handler, and runs it to its end or else cancels it.
template <class Socket, class Start>
std::error_code complete(asio::io_context& context, Socket& socket, Clock::time_point deadline,
                         const std::atomic<bool>* is_stopping, const Start& start) {
  std::optional<std::error_code> outcome;
  start([&](std::error_code error, const auto&...) { outcome = error; });
  context.restart();
  while (!outcome && Clock::now() < deadline && (is_stopping == nullptr || !*is_stopping))
    context.run_for(kStopCheckInterval);
  if (outcome) return *outcome;
  std::error_code ignored;
  std::ignore = socket.close(ignored);
  context.run();
  return std::make_error_code(std::errc::timed_out);
}

}  // namespace

struct Channel::Connection {
  explicit Connection(const std::atomic<bool>* stopping) : is_stopping(stopping) {}

  template <class Start>
  void transfer(Clock::time_point deadline, const Start& start) {
    if (const std::error_code error = complete(context, socket, deadline, is_stopping, start)) {
      refuse(RUSH_DEVICE,
             "the connection was lost ({}). Check that the agent is running, and that no other "
             "client is using it.",
             error.message());
    }
  }
  void read(void* target, size_t size, Clock::time_point deadline) {
    transfer(deadline,
             [&](auto done) { asio::async_read(socket, asio::buffer(target, size), done); });
  }
  void send_without_delay() {
    std::error_code ignored;
    std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
  }

  const std::atomic<bool>* is_stopping;
  asio::io_context context{1};
  Tcp::socket socket{context};
};

Channel::Channel(const std::atomic<bool>* is_stopping)
    : connection_(std::make_unique<Connection>(is_stopping)) {}
Channel::Channel(Channel&&) noexcept = default;
Channel& Channel::operator=(Channel&&) noexcept = default;
Channel::~Channel() = default;

Channel Channel::connect(const std::string& address, Seconds patience) {
  Channel channel(nullptr);
  Connection& it = *channel.connection_;
  const auto endpoints = resolve(it.context, address);
  const std::error_code error =
      complete(it.context, it.socket, deadline_after(patience), nullptr,
               [&](auto done) { asio::async_connect(it.socket, endpoints, done); });
  if (error) {
    refuse(
        RUSH_DEVICE,
        "no agent answers ({}). Start `rushlight agent` on the device; for a phone, also run `adb "
        "forward tcp:7878 tcp:7878`.",
        error.message());
  }
  it.send_without_delay();
  return channel;
}

void Channel::send(std::string_view frame, Seconds patience) {
  const uint64_t size = frame.size();
  const std::array buffers{asio::buffer(&size, sizeof size),
                           asio::buffer(frame.data(), frame.size())};
  connection_->transfer(deadline_after(patience),
                        [&](auto done) { asio::async_write(connection_->socket, buffers, done); });
}

std::string Channel::receive(uint64_t most_bytes, Seconds patience) {
  const Clock::time_point deadline = deadline_after(patience);
  uint64_t size = 0;
  connection_->read(&size, sizeof size, deadline);
  if (size > most_bytes)
    refuse(RUSH_LIMIT,
           "a message has {} bytes, and the limit is {}. Check that the other side is Rushlight's.",
           size, most_bytes);
  std::string frame;
  while (frame.size() < size) {
    const size_t done = frame.size();
    frame.resize(static_cast<size_t>(std::min(size, done + kReadChunk)));
    connection_->read(frame.data() + done, frame.size() - done, deadline);
  }
  return frame;
}

struct Listener::Socket {
  asio::io_context context{1};
  Tcp::acceptor acceptor{context};
};

Listener::Listener(const std::string& address, const std::atomic<bool>& is_stopping)
    : socket_(std::make_unique<Socket>()), is_stopping_(is_stopping) {
  const Tcp::endpoint endpoint = *resolve(socket_->context, address).begin();
  try {
    socket_->acceptor = Tcp::acceptor(socket_->context, endpoint);
    port_ = socket_->acceptor.local_endpoint().port();
  } catch (const std::system_error& error) {
    refuse(RUSH_DEVICE,
           "the address cannot be listened on ({}). Choose another port; an Android app needs the "
           "INTERNET permission.",
           error.code().message());
  }
}

Listener::~Listener() = default;

std::optional<Channel> Listener::accept() {
  while (!is_stopping_) {
    Channel channel(&is_stopping_);
    if (!complete(socket_->context, socket_->acceptor, Clock::time_point::max(), &is_stopping_,
                  [&](auto done) {
                    socket_->acceptor.async_accept(channel.connection_->socket, done);
                  })) {
      channel.connection_->send_without_delay();
      return channel;
    }
    std::this_thread::sleep_for(kStopCheckInterval);
  }
  return std::nullopt;
}

}  // namespace rushlight::agent

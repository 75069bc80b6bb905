#pragma once

#include <functional>
#include <span>
#include <thread>

#include "base/socket.hpp"
#include "measure/benchmark.hpp"

namespace ringside::labs {

// What a run calls the threads of its links.
inline constexpr std::string_view kOtherEnd = "the other end of each connection";

// A loopback connection, with a thread on the servers' core at its far end.
class Link : NonMovable {
 public:
  // `prepare` sees the listener and the client before the handshake. `serve` returns at the end
  // of the stream.
  Link(const Placement& placement, const std::function<void(const Fd&)>& prepare,
       std::function<void(const Fd&)> serve);
  ~Link();

  [[nodiscard]] const Fd& client() const { return client_; }

 private:
  Fd client_;
  std::jthread server_;
};

void send_all(const Fd& socket, std::span<const char> bytes);

// False if the stream ends or fails first.
bool receive_all(const Fd& socket, std::span<char> bytes);

}  // namespace ringside::labs

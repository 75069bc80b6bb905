// The least that a client can do: one thread, epoll, 64-byte ping-pong, no checks and no histogram.
// `npm run bench` holds the real generator against it. Usage: reference-client PORT CONNS SECONDS
#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <span>
#include <vector>

#include "base/socket.hpp"

namespace ringside {
namespace {

double ping_pong(std::uint16_t port, int conns, Nanos duration) {
  std::array<char, 64> message{};
  const Fd epoll(check(::epoll_create1(0), "epoll_create1"));
  std::vector<Fd> sockets;
  for (int i = 0; i < conns; ++i) {
    sockets.push_back(connect_to({.port = port}, 5s));
    epoll_event event{.events = EPOLLIN, .data = {.fd = sockets.back().get()}};
    check(::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, event.data.fd, &event), "epoll_ctl");
  }
  const Clock::time_point start = Clock::now();
  for (const Fd& socket : sockets)
    check(::send(socket.get(), message.data(), message.size(), 0), "send");
  std::vector<epoll_event> events(sockets.size());
  double echoes = 0;
  while (Clock::now() - start < duration) {
    const int ready = check(::epoll_wait(epoll.get(), events.data(), conns, 1000), "epoll_wait");
    for (const epoll_event& event : std::span(events).first(ready)) {
      check(::recv(event.data.fd, message.data(), message.size(), MSG_WAITALL), "recv");
      check(::send(event.data.fd, message.data(), message.size(), 0), "send");
      ++echoes;
    }
  }
  return echoes / to_seconds(Clock::now() - start);
}

}  // namespace
}  // namespace ringside

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const auto port = static_cast<std::uint16_t>(std::stoi(argv[1]));
  const auto duration = ringside::from_seconds(std::stod(argv[3]));
  fmt::print("{:.0f}\n", ringside::ping_pong(port, std::stoi(argv[2]), duration));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "reference-client: %s\n", error.what());
  return 1;
}

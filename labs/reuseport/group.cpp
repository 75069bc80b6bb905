#include "group.hpp"

#include <fmt/format.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <numeric>
#include <thread>

namespace ringside::labs {
namespace {

// region: queue-length
// For a listener, tcpi_unacked is the length of its accept queue.
unsigned queued(const Fd& listener) {
  return get_option<tcp_info>(listener, IPPROTO_TCP, TCP_INFO).tcpi_unacked;
}
// endregion: queue-length

}  // namespace

ListenerGroup::ListenerGroup(unsigned listeners) {
  for (unsigned i = 0; i < listeners; ++i) add();
}

void ListenerGroup::add() {
  listeners_.push_back(listen_on(endpoint_, SOCK_NONBLOCK));
  endpoint_.port = local_port(listeners_.back());
}

std::vector<unsigned> ListenerGroup::await_queued(unsigned total) const {
  // connect returns when it has sent the handshake's last packet, which may not have arrived yet.
  const Clock::time_point deadline = Clock::now() + kTimeout;
  while (true) {
    std::vector<unsigned> lengths;
    lengths.reserve(listeners_.size());
    for (const Fd& listener : listeners_) lengths.push_back(queued(listener));
    const unsigned sum = std::reduce(lengths.begin(), lengths.end());
    if (sum == total) return lengths;
    if (Clock::now() > deadline) {
      throw std::runtime_error(
          fmt::format("{} connections were made and {} are queued: is net.core.somaxconn too low?",
                      total, sum));
    }
    std::this_thread::sleep_for(1ms);
  }
}

std::vector<Fd> ListenerGroup::accept_all(std::size_t index) const {
  std::vector<Fd> accepted;
  while (listeners_[index]) {
    const int socket = ::accept4(listeners_[index].get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0 && errno == EAGAIN) break;
    accepted.emplace_back(check(socket, "accept"));
  }
  return accepted;
}

}  // namespace ringside::labs

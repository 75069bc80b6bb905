#pragma once

#include <vector>

#include "base/socket.hpp"

namespace ringside::labs {

// Listeners that share one loopback port, as the processes of a service would.
class ListenerGroup {
 public:
  explicit ListenerGroup(unsigned listeners);

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  void add();
  void close(std::size_t index) { listeners_[index].reset(); }

  // How many connections wait in each accept queue, once they come to `total`.
  [[nodiscard]] std::vector<unsigned> await_queued(unsigned total) const;

  // Empties a queue. A closed listener has none.
  [[nodiscard]] std::vector<Fd> accept_all(std::size_t index) const;

 private:
  Endpoint endpoint_;
  std::vector<Fd> listeners_;
};

inline constexpr Nanos kTimeout = 5s;

}  // namespace ringside::labs

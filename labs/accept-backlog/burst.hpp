#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/socket.hpp"

namespace ringside::labs {

// Clients that are still waiting this long after the first arrived are given up on.
inline constexpr Nanos kBurstTimeout = 12s;

struct Client {
  Fd socket;
  Clock::time_point began;
  std::optional<Nanos> connected_after;
  std::optional<Nanos> answered_after;
  int error = 0;  // The errno that ended it, if one did.
};

struct BurstPlan {
  unsigned conns = 0;
  Nanos length{};  // The clients arrive evenly over this time.
  Nanos pause{};   // Before the server begins to accept.
  Nanos per_accept{};
};

// Plays both the clients and the server of a non-blocking listener. A client sends a byte once it
// is connected, and is answered once it is accepted. `on_progress` is called a few times a second,
// and at the end.
std::vector<Client> run_burst(const Fd& listener, const BurstPlan& plan,
                              const std::function<void(const std::vector<Client>&)>& on_progress);

}  // namespace ringside::labs

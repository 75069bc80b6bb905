#pragma once

#include <sys/types.h>

#include <functional>

#include "base/fd.hpp"

// Passes sockets between containers.
// A socket stays in the network namespace in which it was made, whoever holds it. So a companion
// container can lend its network to a lab, by making sockets and handing them over.
namespace ringside {

// The companion's whole work. It calls `on_ready` once it can be reached.
[[noreturn]] void lend_sockets(const std::function<void()>& on_ready);

// The lab's connection to a companion, which is in the same PID namespace and has the same user.
class Lender {
 public:
  explicit Lender(pid_t pid);

  // A new IPv4 TCP socket. Forked children share the channel, so only one may ask at a time.
  [[nodiscard]] Fd borrow() const;
  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
  Fd channel_;
};

}  // namespace ringside

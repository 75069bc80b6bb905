#pragma once

#include <optional>

#include "servers/server.hpp"
#include "uring/ring.hpp"

namespace ringside {

enum class EchoOp : std::uint8_t {
  recv,
  send,
  accept,
  retry_accept,
  stop,
  drain_over,
  unwatched,
  shutdown
};
using EchoTag = Tag<EchoOp>;

enum class Accept : std::uint8_t { one_shot, multishot, multishot_direct };

// The part that every liburing server shares: it accepts until told to stop, then times the drain.
class UringAcceptor : NonMovable {
 public:
  UringAcceptor(Ring& ring, const ServerContext& context, Accept how);

  // Takes any completion that is not a recv or a send. Returns the connection that it brought, if
  // any: a descriptor, or with multishot_direct a slot in the ring's file table.
  std::optional<std::uint32_t> handle(const io_uring_cqe& cqe);

  [[nodiscard]] bool is_drained(std::size_t open_connections) const {
    return drain_over_ || (!listener_ && open_connections == 0);
  }

 private:
  void accept();
  void set_timer(EchoOp op, __kernel_timespec& delay);
  void begin_drain();

  Ring& ring_;
  Accept how_;
  Fd listener_;
  __kernel_timespec retry_delay_ = to_timespec(kAcceptRetryDelay);
  __kernel_timespec drain_timeout_;
  bool stopping_ = false;
  bool drain_over_ = false;
};

}  // namespace ringside

#include "uring/features.hpp"

#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "uring/buffer_ring.hpp"

namespace ringside {
namespace {

constexpr RingOptions kSmallRing{.sq_entries = 2, .cq_entries = 4};
constexpr char kOneByte = 'x';

// Submits what is queued, and returns the result of its first completion.
int first_result(Ring& ring) {
  std::optional<int> result;
  while (!result) {
    ring.submit_and_wait();
    ring.drain([&](const io_uring_cqe& cqe) { result = result.value_or(cqe.res); });
  }
  return *result;
}

// A client that has connected and sent a byte. Unix sockets work even where loopback is down.
struct WaitingClient {
  Fd listener{check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};
  Fd client{check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};

  WaitingClient() {
    sockaddr_un name{.sun_family = AF_UNIX};
    auto* address = reinterpret_cast<sockaddr*>(&name);
    socklen_t size = sizeof name;
    // Given no name, the kernel chooses an abstract one: see "Autobind" in unix(7).
    check(::bind(listener.get(), address, sizeof name.sun_family), "bind");
    check(::listen(listener.get(), 1), "listen");
    check(::getsockname(listener.get(), address, &size), "getsockname");
    check(::connect(client.get(), address, size), "connect");
    check(::write(client.get(), &kOneByte, 1), "write");
  }
};

}  // namespace

std::optional<Diagnosis> probe_features() {
  const WaitingClient waiting;
  const char* operation = "to register a buffer ring";
  const char* fix =
      "install your distribution's kernel update and reboot (Ubuntu's 6.8.0-136 to -139 are "
      "reported to do this)";
  try {
    Ring ring(kSmallRing);
    const BufferRing pool(ring, 2, 64);

    fix = "use Linux 6.0 or later";
    operation = "a multishot accept";
    ::io_uring_prep_multishot_accept(ring.next_sqe(), waiting.listener.get(), nullptr, nullptr, 0);
    const Fd accepted(check_ring(first_result(ring), operation));

    operation = "a multishot receive";
    io_uring_sqe* sqe = ring.next_sqe();
    ::io_uring_prep_recv_multishot(sqe, accepted.get(), nullptr, 0, 0);
    BufferRing::feed(sqe);
    check_ring(first_result(ring), operation);

    operation = "to cancel a ring's requests and wait for them";
    check_ring(ring.cancel_all(), operation);
    return std::nullopt;
  } catch (const UnsupportedHost&) {
    return diagnose(ENOMEM, {});  // All that can stop a second ring, or its buffers.
  } catch (const std::system_error& refusal) {
    const std::string name = errno_name(refusal.code().value());
    return Diagnosis{name, "kernel",
                     fmt::format("This kernel refuses {} ({}): {}.", operation, name, fix)};
  }
}

bool sockets_take_nowait_writes() {
  const WaitingClient waiting;
  Ring ring(kSmallRing);
  io_uring_sqe* sqe = ring.next_sqe();
  ::io_uring_prep_write(sqe, waiting.client.get(), &kOneByte, 1, 0);
  sqe->rw_flags = RWF_NOWAIT;
  return first_result(ring) == 1;
}

}  // namespace ringside

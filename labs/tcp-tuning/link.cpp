#include "link.hpp"

#include "base/host.hpp"

namespace ringside::labs {

Link::Link(const Placement& placement, const std::function<void(const Fd&)>& prepare,
           std::function<void(const Fd&)> serve)
    : client_(open_socket({})) {
  const Fd listener = open_socket({});
  prepare(listener);
  prepare(client_);
  const timeval timeout{.tv_sec = 5, .tv_usec = 0};
  set_option(client_, SOL_SOCKET, SO_SNDTIMEO, timeout);
  set_option(client_, SOL_SOCKET, SO_RCVTIMEO, timeout);
  bind_and_listen(listener, {}, 1);
  if (const int error = try_connect(client_, {.port = local_port(listener)}))
    throw_errno(error, "connect");
  Fd accepted(check(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  // If the thread fails, its socket closes, and the client's side reports that.
  server_ = std::jthread([cpus = placement.server_cpus, serve = std::move(serve),
                          accepted = std::move(accepted)]() mutable {
    const Fd socket = std::move(accepted);
    try {
      pin_to(cpus);
      serve(socket);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  });
}

Link::~Link() { client_.reset(); }

void send_all(const Fd& socket, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    // A call with a time-out is not restarted after the process has been stopped.
    if (sent >= 0 || errno != EINTR) bytes = bytes.subspan(check(sent, "send"));
  }
}

bool receive_all(const Fd& socket, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t received = ::recv(socket.get(), bytes.data(), bytes.size(), 0);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return false;
    bytes = bytes.subspan(received);
  }
  return true;
}

}  // namespace ringside::labs

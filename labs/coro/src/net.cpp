#include "ringside/coro/net.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <array>
#include <cstring>

#include "ringside/coro/timer.hpp"

namespace ringside::coro {
namespace {

constexpr std::chrono::milliseconds kAcceptPause{50};

bool switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  return ::setsockopt(socket.get(), level, option, &on, sizeof on) == 0;
}

// A listener hands TCP_NODELAY on to the sockets that it accepts.
Result<Descriptor> tcp_socket(const Address& address) {
  Descriptor socket(::socket(address.data()->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket.get() < 0 || !switch_on(socket, IPPROTO_TCP, TCP_NODELAY)) {
    return detail::os_error(errno);
  }
  return socket;
}

}  // namespace

Result<Address> Address::parse(const std::string& host, std::uint16_t port) {
  Address parsed;
  if (sockaddr_in v4{}; ::inet_pton(AF_INET, host.c_str(), &v4.sin_addr) == 1) {
    v4.sin_family = AF_INET;
    std::memcpy(&parsed.address_, &v4, sizeof v4);
    parsed.size_ = sizeof v4;
  } else if (::inet_pton(AF_INET6, host.c_str(), &parsed.address_.sin6_addr) == 1) {
    parsed.address_.sin6_family = AF_INET6;
  } else {
    return std::errc::invalid_argument;
  }
  parsed.address_.sin6_port = htons(port);
  return parsed;
}

Result<Address> Address::ask(int (*query)(int, sockaddr*, socklen_t*), int socket) {
  Address found;
  if (query(socket, reinterpret_cast<sockaddr*>(&found.address_), &found.size_) < 0) {
    return detail::os_error(errno);
  }
  const int family = found.address_.sin6_family;
  if (family != AF_INET && family != AF_INET6) return std::errc::address_family_not_supported;
  return found;
}

Result<Address> Address::local_of(int socket) { return ask(::getsockname, socket); }
Result<Address> Address::peer_of(int socket) { return ask(::getpeername, socket); }

std::string Address::host() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  sockaddr_in v4{};
  std::memcpy(&v4, &address_, sizeof v4);
  if (v4.sin_family == AF_INET) return ::inet_ntop(AF_INET, &v4.sin_addr, text.data(), text.size());
  return ::inet_ntop(AF_INET6, &address_.sin6_addr, text.data(), text.size());
}

Result<Descriptor> listen(const Address& address, int backlog) {
  auto socket = tcp_socket(address);
  if (!socket) return socket;
  const bool listening = switch_on(*socket, SOL_SOCKET, SO_REUSEADDR) &&
                         switch_on(*socket, SOL_SOCKET, SO_REUSEPORT) &&
                         ::bind(socket->get(), address.data(), address.size()) == 0 &&
                         ::listen(socket->get(), backlog) == 0;
  if (!listening) return detail::os_error(errno);
  return socket;
}

Task<Result<Descriptor>> connect(Address address) {
  auto socket = tcp_socket(address);
  if (!socket) co_return socket;
  const auto prepare = [&](io_uring_sqe* sqe) {
    ::io_uring_prep_connect(sqe, socket->get(), address.data(), address.size());
  };
  const Result<> connected = co_await operation(prepare);
  if (!connected) co_return connected.error();
  co_return socket;
}

Task<Result<Descriptor>> accept_retrying(int listener) {
  while (true) {
    auto socket = co_await accept(listener);
    switch (socket.error().value()) {
      case 0:
      case ECANCELED:
      case EBADF:
      case EINVAL:
      case ENOTSOCK:
      case EOPNOTSUPP:
        co_return socket;
      case ECONNABORTED:
        break;
      default:  // A shortage would only repeat itself until some connection has closed.
        std::ignore = co_await sleep_for(kAcceptPause);
    }
  }
}

bool SendAll::send_more() {
  if (frame_->strand->cancelled) return false;
  frame_->strand->waiting = this;
  Ring::current().start(*this, [&](io_uring_sqe* sqe) {
    const unsigned size = detail::transfer_size(unsent_.size());
    ::io_uring_prep_send(sqe, socket_, unsent_.data(), size, MSG_NOSIGNAL);
  });
  return true;
}

void SendAll::complete(int result, std::uint32_t /*flags*/) {
  frame_->strand->waiting = nullptr;
  if (result < 0) {
    error_ = -result;
  } else {
    unsent_ = unsent_.subspan(static_cast<std::size_t>(result));
    if (!unsent_.empty() && send_more()) return;
  }
  detail::scheduler.resume(*frame_);
}

void SendAll::cancel() { Ring::current().cancel(*this); }

}  // namespace ringside::coro

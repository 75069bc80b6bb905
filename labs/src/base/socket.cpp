#include "base/socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <memory>

#include "base/error.hpp"

namespace ringside {
namespace {

constexpr int kBacklog = 4096;

using Address = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Address parse(const Endpoint& endpoint) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  const char* host = endpoint.host == "localhost" ? "127.0.0.1" : endpoint.host.c_str();
  addrinfo* found = nullptr;
  if (::getaddrinfo(host, std::to_string(endpoint.port).c_str(), &hints, &found) != 0) {
    throw UsageError(fmt::format("'{}' is not an IPv4 or IPv6 address", endpoint.host));
  }
  return {found, &::freeaddrinfo};
}

}  // namespace

std::string Endpoint::to_string() const {
  return is_ipv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Fd open_socket(const Endpoint& endpoint, int type_flags) {
  if (!endpoint.source) {
    const int type = SOCK_STREAM | SOCK_CLOEXEC | type_flags;
    return Fd(check(::socket(parse(endpoint)->ai_family, type, 0), "open a socket"));
  }
  Fd socket = endpoint.source();
  if ((type_flags & SOCK_NONBLOCK) != 0) check(::fcntl(socket.get(), F_SETFL, O_NONBLOCK), "fcntl");
  return socket;
}

void bind_and_listen(const Fd& socket, const Endpoint& endpoint, int backlog) {
  const Address address = parse(endpoint);
  if (::bind(socket.get(), address->ai_addr, address->ai_addrlen) < 0 ||
      ::listen(socket.get(), backlog) < 0) {
    const int error = errno;
    throw_errno(error, "listen on " + endpoint.to_string());
  }
}

int try_connect(const Fd& socket, const Endpoint& endpoint) {
  const Address address = parse(endpoint);
  return ::connect(socket.get(), address->ai_addr, address->ai_addrlen) < 0 ? errno : 0;
}

Fd listen_on(const Endpoint& endpoint, int type_flags) {
  Fd socket = open_socket(endpoint, type_flags);
  // region: listen
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1);  // On every listener, before bind.
  // Accepted sockets inherit this, even those that go straight into a ring's file table.
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  bind_and_listen(socket, endpoint, kBacklog);
  // endregion: listen
  return socket;
}

Fd connect_to(const Endpoint& endpoint, Nanos timeout, const std::optional<Endpoint>& from) {
  Fd socket = open_socket(endpoint);
  if (from) {
    const Address source = parse(*from);
    check(::bind(socket.get(), source->ai_addr, source->ai_addrlen), "bind a client");
  }
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // A blocking connect obeys the send time-out, and reports it as EINPROGRESS.
  set_option(socket, SOL_SOCKET, SO_SNDTIMEO, timeval{timeout / 1s, timeout % 1s / 1us});
  while (const int error = try_connect(socket, endpoint)) {
    const bool late = error == EINPROGRESS || error == EALREADY;
    if (error != EINTR) throw_errno(late ? ETIMEDOUT : error, "connect to " + endpoint.to_string());
  }
  return socket;
}

std::uint16_t local_port(const Fd& socket) {
  // The port is at the same offset in both families' addresses, and this is the larger.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  check(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin6_port);
}

bool is_out_of_resources(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

}  // namespace ringside

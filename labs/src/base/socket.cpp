#include "base/socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "base/error.hpp"

namespace ringside {
namespace {

constexpr int kBacklog = 4096;

using Address = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Address look_up(const std::string& host, std::uint16_t port, int flags) {
  addrinfo hints{};
  hints.ai_flags = flags | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw UsageError(fmt::format("cannot resolve '{}': {}", host, ::gai_strerror(error)));
  return {found, &::freeaddrinfo};
}

Address parse(const Endpoint& endpoint) {
  return look_up(endpoint.host, endpoint.port, AI_NUMERICHOST);
}

}  // namespace

std::string Endpoint::to_string() const {
  return is_ipv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string Endpoint::authority() const {
  return Endpoint{name.empty() ? host : name, port}.to_string();
}

std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string name = bracketed ? host.substr(1, host.size() - 2) : host;
  const Address found = look_up(name, port, bracketed ? AI_NUMERICHOST : 0);
  std::vector<Endpoint> endpoints;
  for (const addrinfo* each = found.get(); each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    ::getnameinfo(each->ai_addr, each->ai_addrlen, text.data(), text.size(), nullptr, 0,
                  NI_NUMERICHOST);
    endpoints.push_back({.host = text.data(), .port = port, .name = name});
  }
  return endpoints;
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

std::string socket_fault(int error) {
  if (error == 0 || error == EPIPE) return "the server closed the connection";
  if (error == ECONNRESET) return "the server reset the connection";
  return "the connection failed: " + std::generic_category().message(error);
}

bool is_out_of_resources(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

}  // namespace ringside

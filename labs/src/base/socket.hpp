// TCP sockets: addresses, options, listening and connecting.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/fd.hpp"

namespace ringside {

// A TCP address.
struct Endpoint {
  std::string host = "127.0.0.1";  // Numeric IPv4 or IPv6.
  std::uint16_t port = 0;          // When listening, 0 takes any free one.
  // Makes the sockets, if the address is one in another network namespace.
  std::function<Fd()> source;
  std::string name;  // What `host` was resolved from, if it was.

  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }
  [[nodiscard]] std::string to_string() const;
  // For HTTP's Host field, which has the name that the user gave.
  [[nodiscard]] std::string authority() const;
};

// The addresses of a name or a numeric address, in the order in which a client should try them. An
// IPv6 address may be in brackets. Throws UsageError if there is none.
std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port);

// region: options
template <typename T>
void set_option(const Fd& socket, int level, int name, const T& value) {
  check(::setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

template <typename T>
T get_option(const Fd& socket, int level, int name) {
  T value{};
  socklen_t size = sizeof value;
  check(::getsockopt(socket.get(), level, name, &value, &size), "getsockopt");
  return value;
}
// endregion: options

// Take tcp_info from <linux/tcp.h> everywhere. libc's is shorter, and a program may have only one.

// The three steps, for code that chooses its own options. The last returns 0, or the errno.
Fd open_socket(const Endpoint& endpoint, int type_flags = 0);
void bind_and_listen(const Fd& socket, const Endpoint& endpoint, int backlog);
int try_connect(const Fd& socket, const Endpoint& endpoint);

// Every TCP server listens through this function, so all have the same socket options.
Fd listen_on(const Endpoint& endpoint, int type_flags = 0);

Fd connect_to(const Endpoint& endpoint, Nanos timeout, const std::optional<Endpoint>& from = {});

std::uint16_t local_port(const Fd& socket);

// What an errno says of a client's connection, as a clause. 0 is the end of the stream.
std::string socket_fault(int error);

// True for the errors of accept that a retry would only repeat until a connection closes.
bool is_out_of_resources(int error);

}  // namespace ringside

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/fd.hpp"

namespace ringside {

struct Endpoint {
  std::string host = "127.0.0.1";  // Numeric IPv4 or IPv6, or "localhost".
  std::uint16_t port = 0;          // When listening, 0 takes any free one.

  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }
  [[nodiscard]] std::string to_string() const;
};

// Every TCP server listens through this function, so all have the same socket options.
Fd listen_on(const Endpoint& endpoint, int type_flags = 0);

Fd connect_to(const Endpoint& endpoint, Nanos timeout, const std::optional<Endpoint>& from = {});

std::uint16_t local_port(const Fd& socket);

// True for the errors of accept that a retry would only repeat until a connection closes.
bool is_out_of_resources(int error);

}  // namespace ringside

#include "base/proc_net.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/error.hpp"
#include "base/host.hpp"

namespace ringside {

std::optional<std::uint64_t> find_counter(const std::string& netstat, std::string_view name) {
  std::istringstream lines(netstat);
  for (std::string above, below; std::getline(lines, above) && std::getline(lines, below);) {
    std::istringstream names(above);
    std::istringstream values(below);
    for (std::string key, value; names >> key && values >> value;) {
      if (key == name) return std::stoull(value);
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> find_sent_bytes(const std::string& dev, std::string_view interface) {
  std::istringstream lines(dev);
  for (std::string name, rest; std::getline(lines >> std::ws, rest);) {
    std::istringstream fields(rest);
    if (!std::getline(fields, name, ':') || name != interface) continue;
    std::array<std::uint64_t, 9> columns{};  // Eight about receiving come first.
    for (std::uint64_t& column : columns) fields >> column;
    if (fields) return columns.back();
  }
  return std::nullopt;
}

unsigned count_sockets(const std::string& tcp, int state, std::uint16_t port) {
  const std::string ending = fmt::format(":{:04X}", port);
  std::istringstream lines(tcp);
  unsigned count = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string slot;
    std::string local;
    std::string remote;
    int found = 0;
    std::istringstream(line) >> slot >> local >> remote >> std::hex >> found;
    if (found == state && (local.ends_with(ending) || remote.ends_with(ending))) ++count;
  }
  return count;
}

std::uint64_t tcp_counter(std::string_view name) {
  if (const auto value = find_counter(read_text("/proc/net/netstat"), name)) return *value;
  throw UnsupportedHost(fmt::format("This kernel has no {} in /proc/net/netstat.", name));
}

std::string sysctl_path(std::string name) {
  std::ranges::replace(name, '.', '/');
  return "/proc/sys/" + name;
}

bool has_sysctl(const std::string& name) { return std::filesystem::exists(sysctl_path(name)); }

std::string read_sysctl(const std::string& name) {
  std::string value = read_text(sysctl_path(name));
  if (value.empty()) throw UnsupportedHost(fmt::format("This kernel does not show {}.", name));
  std::ranges::replace(value, '\t', ' ');
  return value;
}

}  // namespace ringside

#include "paths.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <array>

#include "base/host.hpp"
#include "base/proc_net.hpp"

namespace ringside::labs {
namespace {

constexpr Nanos kConnectTimeout = 2s;
// Both helpers are started so that this address stands for the host's loopback.
constexpr const char* kHostsLoopback = "10.0.2.2";

enum class Via : std::uint8_t { loopback, bridge, helper };

// The companions whose networks hold the two ends. None means the lab's own.
struct Ends {
  const char* path;
  Via via;
  const char* client;
  const char* server;
};

constexpr std::array kPaths{
    Ends{"loopback", Via::loopback, nullptr, nullptr},
    Ends{"bridge", Via::bridge, "bridge-client", "bridge-server"},
    Ends{"host", Via::loopback, "host", "host"},
    Ends{"pasta", Via::helper, "pasta", "host"},
    Ends{"slirp4netns", Via::helper, "slirp4netns", "host"},
};

struct Interface {
  std::string name;
  std::string address;
  int mtu = 0;
};

// A socket answers these requests for its own namespace, and not for the caller's.
Interface find_interface(const Endpoint& side, bool loopback) {
  const Fd socket = open_socket(side);
  ifreq request{.ifr_ifrn = {"lo"}, .ifr_ifru = {}};
  Interface found{"lo", "127.0.0.1"};
  if (!loopback) {
    std::array<ifreq, 8> all{};
    ifconf list{.ifc_len = sizeof all, .ifc_ifcu = {.ifcu_req = all.data()}};
    check(::ioctl(socket.get(), SIOCGIFCONF, &list), "list the interfaces");
    const auto listed = std::span(all).first(list.ifc_len / sizeof(ifreq));
    const auto other = std::ranges::find_if(
        listed, [&](const ifreq& each) { return each.ifr_name != found.name; });
    if (other == listed.end()) throw std::runtime_error("its container has only loopback");
    request = *other;
    found = {request.ifr_name,
             ::inet_ntoa(reinterpret_cast<const sockaddr_in*>(&request.ifr_addr)->sin_addr)};
  }
  check(::ioctl(socket.get(), SIOCGIFMTU, &request), "read an MTU");
  found.mtu = request.ifr_mtu;
  return found;
}

Path open_path(const Ends& ends, const LabRun& run, Lenders& lenders) {
  Path path{.name = ends.path, .has_helper = ends.via == Via::helper, .namespace_pid = ::getpid()};
  const auto borrow_from = [&](const char* name, Endpoint& side) {
    const Lender& lender = lenders.try_emplace(name, run.companions.at(name)).first->second;
    side.source = [&lender] { return lender.borrow(); };
    return lender.pid();
  };
  auto& [server, client] = path.route;
  if (ends.server != nullptr) borrow_from(ends.server, server);
  if (ends.client != nullptr) path.namespace_pid = borrow_from(ends.client, client);
  if (ends.via == Via::bridge) server.host = find_interface(server, false).address;
  client.host = path.has_helper ? kHostsLoopback : server.host;

  const Interface interface = find_interface(client, ends.via == Via::loopback);
  path.interface = interface.name;
  path.mtu = interface.mtu;

  const Fd listener = listen_on(server);
  connect_to({client.host, local_port(listener), client.source}, kConnectTimeout);
  return path;
}

std::string why_absent(const Ends& ends, const LabRun& run) {
  for (const char* name : {ends.client, ends.server}) {
    if (name == nullptr || run.companions.contains(name)) continue;
    if (run.absent.contains(name)) return run.absent.at(name);
    return "It needs containers: start the lab with `ringside run`.";
  }
  return "";
}

}  // namespace

std::uint64_t Path::sent_bytes() const {
  const auto bytes =
      find_sent_bytes(read_text(fmt::format("/proc/{}/net/dev", namespace_pid)), interface);
  if (!bytes) throw std::runtime_error(fmt::format("The {} path lost its {}.", name, interface));
  return *bytes;
}

std::vector<Path> find_paths(const LabRun& run, Lenders& lenders) {
  std::vector<Path> paths;
  for (const Ends& ends : kPaths) {
    Path path{.name = ends.path, .unavailable = why_absent(ends, run)};
    try {
      if (path.unavailable.empty()) path = open_path(ends, run, lenders);
    } catch (const std::runtime_error& error) {
      if (ends.client == nullptr) throw;
      path.unavailable = fmt::format("It carries no connection on this host ({}).", error.what());
    }
    paths.push_back(path);
  }
  return paths;
}

}  // namespace ringside::labs

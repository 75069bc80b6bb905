// Short connections to one address, until TIME_WAIT holds every port.
#include <fmt/format.h>
#include <linux/tcp.h>

#include <sstream>
#include <thread>

#include "base/host.hpp"
#include "base/proc_net.hpp"
#include "base/socket.hpp"
#include "experiments.hpp"
#include "measure/report.hpp"

namespace ringside::labs {
namespace {

constexpr unsigned kAttempts = 1500;
constexpr unsigned kAttemptsPerPoint = 50;
constexpr Nanos kAttemptInterval = 2ms;

void close_in_order(Fd first, const Fd& second) {
  first.reset();
  char byte = 0;
  if (check(::read(second.get(), &byte, 1), "wait for a FIN") != 0)
    throw std::logic_error("a byte came from nowhere");
}

// Returns false if no port was free.
bool connect_once(const Fd& listener, const Endpoint& server, bool server_closes_first) {
  // region: churn
  Fd client = open_socket(server);
  const int error = try_connect(client, server);
  if (error == EADDRNOTAVAIL) return false;
  if (error != 0) throw_errno(error, "connect");
  Fd accepted(check(::accept(listener.get(), nullptr, nullptr), "accept"));
  // The end that closes first is left in TIME_WAIT.
  if (server_closes_first) {
    close_in_order(std::move(accepted), client);
  } else {
    close_in_order(std::move(client), accepted);
  }
  // endregion: churn
  return true;
}

unsigned count_ports() {
  unsigned first = 0;
  unsigned last = 0;
  std::istringstream(read_sysctl("net.ipv4.ip_local_port_range")) >> first >> last;
  return last - first + 1;
}

Json judge(const LabRun& run, unsigned connected, unsigned ports) {
  const unsigned failed = kAttempts - connected;
  const std::string evidence =
      fmt::format("With {} ports, {} connects succeeded and {} failed.", ports, connected, failed);
  Json claims = Json::array();
  const auto add = [&](const char* container, const char* id, bool held) {
    if (run.container == container) claims.push_back(verdict_on(run.manifest, id, held, evidence));
  };
  add("narrow", "ports-run-out", failed > 0 && connected <= ports);
  add("reuse", "reuse-rescues", failed == 0);
  add("reuse", "reuse-has-a-ceiling", failed > 0 && connected > ports);
  add("server-closes", "closer-pays", failed == 0);
  return claims;
}

}  // namespace

Json churn(const LabRun& run) {
  const std::string name = run.container.empty() ? "uncontained" : run.container;
  const Fd listener = open_socket({});
  bind_and_listen(listener, {}, 1);
  const Endpoint server{.port = local_port(listener)};

  unsigned connected = 0;
  Json points = Json::array({{0, 0}});
  const Clock::time_point start = Clock::now();
  Clock::time_point due = start;
  for (unsigned attempt = 1; attempt <= kAttempts; ++attempt) {
    // A late attempt is not made up for: a burst would outrun the ports' ageing.
    due = std::max(due + kAttemptInterval, Clock::now());
    std::this_thread::sleep_until(due);
    connected += connect_once(listener, server, name == "server-closes") ? 1 : 0;
    if (attempt % kAttemptsPerPoint != 0) continue;
    const double t_s = rounded(to_seconds(Clock::now() - start));
    points.push_back({attempt, connected});
    emit("sample", {{"name", name},
                    {"t_s", t_s},
                    {"progress", 1.0 * attempt / kAttempts},
                    {"phase", "measure"}});
  }

  const unsigned ports = count_ports();
  const Json row{{"name", name},
                 {"ports", ports},
                 {"tw_reuse", std::stoi(read_sysctl("net.ipv4.tcp_tw_reuse"))},
                 {"connected", connected},
                 {"no_port", kAttempts - connected},
                 {"time_wait", count_sockets(read_text("/proc/net/tcp"), kTimeWait, server.port)}};
  const PlotFrame frame{"churn", "Connections made, at 500 attempts a second", "lines", "Attempts",
                        "Connections"};
  return {{"rows", Json::array({row})},
          {"claims", judge(run, connected, ports)},
          {"plots", Json::array({plot_of(frame, name, points)})}};
}

}  // namespace ringside::labs

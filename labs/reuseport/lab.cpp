#include "lab/lab.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cmath>

#include "base/host.hpp"
#include "base/readable.hpp"
#include "group.hpp"
#include "measure/environment.hpp"
#include "measure/report.hpp"

namespace ringside::labs {
namespace {

constexpr double kMaxDeviations = 4;  // Sixteen fair listeners pass this 999 times in 1,000.
constexpr double kMovedThreshold = 0.35;

struct Closing {
  std::vector<unsigned> queued;    // By listener, before one closes.
  std::vector<unsigned> accepted;  // By listener, afterwards.
  std::size_t closed = 0;
  unsigned served = 0;
  unsigned reset = 0;
};

// Waits for the byte that a served client is sent. False if the connection was reset instead.
bool is_greeted(const Fd& client) {
  if (!is_readable(client.get(), static_cast<int>(kTimeout / 1ms)))
    throw std::runtime_error("A client was neither served nor reset.");
  char byte = 0;
  const ssize_t received = ::read(client.get(), &byte, 1);
  if (received < 0 && errno == ECONNRESET) return false;
  return check(received, "read a greeting") == 1;
}

Closing close_one(unsigned listeners, unsigned conns) {
  Closing result;
  // region: close-one
  ListenerGroup group(listeners);
  std::vector<Fd> clients(conns);
  // Every connect succeeds: the kernel finishes handshakes with no help from accept.
  for (Fd& client : clients) client = connect_to(group.endpoint(), kTimeout);
  result.queued = group.await_queued(conns);

  result.closed = std::ranges::max_element(result.queued) - result.queued.begin();
  group.close(result.closed);

  for (unsigned i = 0; i < listeners; ++i) {
    const std::vector<Fd> sockets = group.accept_all(i);
    for (const Fd& socket : sockets) check(::write(socket.get(), "!", 1), "greet a client");
    result.accepted.push_back(sockets.size());
  }
  for (const Fd& client : clients) ++(is_greeted(client) ? result.served : result.reset);
  // endregion: close-one
  return result;
}

// Which listener gets a connection from this address. It leaves no trace, not even TIME_WAIT.
std::size_t listener_for(const ListenerGroup& group, const Endpoint& source) {
  const Fd client = connect_to(group.endpoint(), kTimeout, source);
  const std::vector<unsigned> queued = group.await_queued(1);
  const std::size_t index = std::ranges::find(queued, 1U) - queued.begin();
  const linger by_reset{.l_onoff = 1, .l_linger = 0};
  for (const Fd& socket : group.accept_all(index))
    set_option(socket, SOL_SOCKET, SO_LINGER, by_reset);
  if (is_greeted(client)) throw std::logic_error("a connection outlived its reset");
  return index;
}

// How many of the same clients reach another listener once the group has grown by one.
unsigned count_moved(unsigned listeners, unsigned conns) {
  constexpr std::uint16_t kSourcePort = 20000;  // Below the ports that the kernel hands out.
  ListenerGroup group(listeners);
  // All of 127/8 is loopback, so each client has an address of its own.
  const auto source = [&](unsigned client) {
    const unsigned run = group.endpoint().port % 200 + 1;
    return Endpoint{fmt::format("127.{}.{}.{}", run, client / 250, client % 250 + 1), kSourcePort};
  };
  std::vector<std::size_t> before(conns);
  for (unsigned i = 0; i < conns; ++i) before[i] = listener_for(group, source(i));
  group.add();
  unsigned moved = 0;
  for (unsigned i = 0; i < conns; ++i) moved += listener_for(group, source(i)) != before[i] ? 1 : 0;
  return moved;
}

Json judge_spread(const Json& manifest, std::span<const unsigned> queued, unsigned conns) {
  const double share = 1.0 / static_cast<double>(queued.size());
  const double even = conns * share;
  const double deviation = std::sqrt(even * (1 - share));
  const auto [fewest, most] = std::ranges::minmax(queued);
  const double furthest = std::max(most - even, even - fewest) / deviation;
  return verdict_on(manifest, "spreads-by-chance", furthest <= kMaxDeviations,
                    fmt::format("The listeners got from {} to {} connections. An even share is "
                                "{:.1f}, and the furthest was {:.1f} standard deviations from it.",
                                fewest, most, even, furthest));
}

Json judge_moves(const Json& manifest, unsigned moved, unsigned conns) {
  const auto [low, high] = share_interval(moved, conns);
  std::optional<bool> held;
  if (low > kMovedThreshold || high < kMovedThreshold) held = low > kMovedThreshold;
  return verdict_on(manifest, "no-affinity", held,
                    fmt::format("{} of {} clients moved (95% interval {:.0f}% to {:.0f}%).", moved,
                                conns, low * 100, high * 100));
}

Json bars(std::string_view id, std::string_view title, std::string_view name,
          std::span<const unsigned> by_listener) {
  Json points = Json::array();
  for (std::size_t i = 0; i < by_listener.size(); ++i) points.push_back({i + 1, by_listener[i]});
  return plot_of({id, title, "bars", "Listener", "Connections"}, name, points);
}

}  // namespace

void reuseport(const LabRun& run) {
  const unsigned listeners = run.params.at("listeners");
  const unsigned conns = run.params.at("conns");
  require_files_for(conns + listeners, 2);
  // The row is named for what the kernel says, and not for what the container was asked to set.
  const std::string setting = read_text("/proc/sys/net/ipv4/tcp_migrate_req");
  if (setting.empty())
    throw UnsupportedHost("This kernel lacks net.ipv4.tcp_migrate_req, which came in Linux 5.14.");
  const bool migrates = setting != "0";
  const char* name = migrates ? "migrate-on" : "migrate-off";
  emit("environment", {{"values", describe_host()}});

  const Closing closing = close_one(listeners, conns);
  const unsigned stranded = closing.queued[closing.closed];
  const unsigned moved = count_moved(listeners, conns);

  const std::string outcome =
      fmt::format("The listener closed with {} connections queued, and {} clients were reset.",
                  stranded, closing.reset);
  Json claims = Json::array();
  if (migrates) {
    claims.push_back(verdict_on(run.manifest, "migration-saves", closing.reset == 0, outcome));
  } else {
    claims = {judge_spread(run.manifest, closing.queued, conns),
              judge_moves(run.manifest, moved, conns),
              verdict_on(run.manifest, "closing-resets", closing.reset == stranded, outcome)};
  }
  const Json row{{"name", name},
                 {"conns", conns},
                 {"fewest", std::ranges::min(closing.queued)},
                 {"queued", stranded},
                 {"served", closing.served},
                 {"reset", closing.reset},
                 {"moved_percent", rounded(100.0 * moved / conns)}};
  emit(
      "summary",
      {{"rows", Json::array({row})},
       {"claims", claims},
       {"plots",
        {bars("queued", "Queued at each listener", name, closing.queued),
         bars("accepted", "Accepted after the fullest listener closed", name, closing.accepted)}}});
}

}  // namespace ringside::labs

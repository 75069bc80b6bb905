#include "lab/lab.hpp"

#include <fmt/format.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <algorithm>

#include "base/host.hpp"
#include "base/proc_net.hpp"
#include "burst.hpp"
#include "measure/environment.hpp"
#include "measure/report.hpp"

namespace ringside::labs {
namespace {

constexpr const char* kSomaxconn = "net.core.somaxconn";
constexpr int kRoomyBacklog = 4096;
// A handshake on loopback takes far less than the first, and a retransmission more than the second.
constexpr Nanos kPrompt = 200ms;
constexpr Nanos kRetried = 900ms;

struct Outcome {
  std::string name;
  std::optional<int> somaxconn;  // Unless this kernel hides it.
  int backlog = 0;
  int limit = 0;
  std::uint64_t overflows = 0;
  std::uint64_t syn_retransmits = 0;
  // In rising order, of the clients that got so far.
  std::vector<Nanos> connects;
  std::vector<Nanos> answers;
  LoadTally failures;

  [[nodiscard]] std::size_t slower_than(Nanos time) const {
    return connects.end() - std::ranges::upper_bound(connects, time);
  }
};

Outcome measure(const std::string& name, int backlog, const BurstPlan& plan) {
  Outcome outcome{name, std::nullopt, backlog};
  if (has_sysctl(kSomaxconn)) outcome.somaxconn = std::stoi(read_sysctl(kSomaxconn));
  // region: limit
  const Fd listener = open_socket({}, SOCK_NONBLOCK);
  bind_and_listen(listener, {}, backlog);  // Succeeds, whatever somaxconn is.
  // On a listener, this field is the limit that the kernel really set.
  outcome.limit = get_option<tcp_info>(listener, IPPROTO_TCP, TCP_INFO).tcpi_sacked;
  // endregion: limit

  const std::uint64_t overflows = tcp_counter("ListenOverflows");
  const std::uint64_t syn_retransmits = tcp_counter("TCPSynRetrans");
  const Clock::time_point start = Clock::now();
  const auto emit_sample = [&](const std::vector<Client>& clients) {
    const auto connected = std::ranges::count_if(
        clients, [](const Client& c) { return c.connected_after.has_value(); });
    emit("sample", {{"name", name},
                    {"t_s", rounded(to_seconds(Clock::now() - start))},
                    {"progress", static_cast<double>(connected) / plan.conns},
                    {"phase", "measure"},
                    {"connected", connected},
                    {"overflows", tcp_counter("ListenOverflows") - overflows}});
  };
  for (const Client& client : run_burst(listener, plan, emit_sample)) {
    if (client.connected_after) outcome.connects.push_back(*client.connected_after);
    if (client.answered_after) outcome.answers.push_back(*client.answered_after);
    if (client.error != 0) outcome.failures.fail(socket_fault(client.error), 1);
  }
  outcome.overflows = tcp_counter("ListenOverflows") - overflows;
  outcome.syn_retransmits = tcp_counter("TCPSynRetrans") - syn_retransmits;
  if (outcome.answers.empty()) throw std::runtime_error("No client was answered.");
  std::ranges::sort(outcome.connects);
  std::ranges::sort(outcome.answers);
  return outcome;
}

double millis(Nanos time) { return rounded(to_seconds(time) * 1e3); }

Json row_for(const Outcome& outcome, unsigned conns) {
  const std::size_t waiting = conns - outcome.answers.size() - outcome.failures.errors;
  Json row{{"name", outcome.name},
           {"limit", outcome.limit},
           {"overflows", outcome.overflows},
           {"retried", outcome.slower_than(kRetried)},
           {"connect_p50_ms", millis(outcome.connects[outcome.connects.size() / 2])},
           {"connect_max_ms", millis(outcome.connects.back())},
           {"answer_max_ms", millis(outcome.answers.back())},
           {"somaxconn", outcome.somaxconn ? Json(*outcome.somaxconn) : Json()},
           {"backlog", outcome.backlog},
           {"connected", outcome.connects.size()},
           {"waiting", waiting},
           {"syn_retransmits", outcome.syn_retransmits}};
  add_errors(row, outcome.failures);
  if (!outcome.somaxconn) row["notes"]["somaxconn"] = "This kernel hides it from this container.";
  if (waiting == 0) return row;
  for (const char* key : {"retried", "connect_p50_ms", "connect_max_ms", "answer_max_ms"}) {
    row["notes"][key] = fmt::format(
        "This leaves out clients that had not got so far after {} s. In all, {} were still "
        "waiting.",
        kBurstTimeout / 1s, waiting);
  }
  return row;
}

Json judge_chosen(const Json& manifest, const Outcome& outcome) {
  Json claims = Json::array();
  if (const auto somaxconn = outcome.somaxconn) {
    claims.push_back(verdict_on(
        manifest, "lower-limit-wins", outcome.limit == std::min(*somaxconn, outcome.backlog),
        fmt::format("listen asked for {}, somaxconn was {}, and the kernel set {}.",
                    outcome.backlog, *somaxconn, outcome.limit)));
  }
  if (outcome.overflows == 0) return claims;
  const std::size_t retried = outcome.slower_than(kRetried);
  const std::size_t between = outcome.slower_than(kPrompt) - retried;
  claims.push_back(
      verdict_on(manifest, "overflow-is-silent", outcome.failures.errors == 0,
                 fmt::format("The queue overflowed {} times, and {} clients saw an error.",
                             outcome.overflows, outcome.failures.errors)));
  claims.push_back(verdict_on(
      manifest, "waits-in-steps", retried > 0 ? std::optional(between == 0) : std::nullopt,
      fmt::format("{} connects took under 0.2 s, {} over 0.9 s, and {} a time in between.",
                  outcome.connects.size() - retried - between, retried, between)));
  return claims;
}

Json judge_roomy(const Json& manifest, const Outcome& outcome, int chosen_somaxconn) {
  Json claims = Json::array({verdict_on(
      manifest, "room-prevents-it", outcome.overflows == 0,
      fmt::format("A queue of {} overflowed {} times.", outcome.limit, outcome.overflows))});
  if (const auto somaxconn = outcome.somaxconn) {
    claims.push_back(verdict_on(
        manifest, "per-namespace", *somaxconn != chosen_somaxconn,
        fmt::format("The first container was given {}. The next was given nothing, and read {}.",
                    chosen_somaxconn, *somaxconn)));
  }
  return claims;
}

Json ranked(std::span<const Nanos> times) {
  constexpr std::size_t kMaxPoints = 200;
  const std::size_t stride = (times.size() + kMaxPoints - 1) / kMaxPoints;
  Json points = Json::array();
  for (std::size_t rank = 1; rank <= times.size(); ++rank) {
    if (rank % stride == 0 || rank == times.size())
      points.push_back({rank, millis(times[rank - 1])});
  }
  return points;
}

Json plots_of(const Outcome& outcome) {
  const char* clients = "Clients, from the fastest to the slowest";
  return {
      plot_of({"connects", "How long each connect took", "lines", clients, "Time to connect (ms)"},
              outcome.name, ranked(outcome.connects)),
      plot_of({"answers", "How long each client waited for its answer", "lines", clients,
               "Time to the answer (ms)"},
              outcome.name, ranked(outcome.answers))};
}

}  // namespace

void accept_backlog(const LabRun& run) {
  const BurstPlan plan{.conns = run.params.at("conns"),
                       .length = 1ms * run.params.at("burst_ms").get<int>(),
                       .pause = 1ms * run.params.at("pause_ms").get<int>(),
                       .per_accept = 1ms * run.params.at("accept_ms").get<int>()};
  require_files_for(plan.conns, 2);
  emit("environment", {{"values", describe_host()}});
  const bool roomy = run.container == "roomy";
  const int somaxconn = run.params.at("somaxconn");
  std::string name = roomy ? "roomy" : "chosen";
  int backlog = roomy ? kRoomyBacklog : run.params.at("backlog").get<int>();
  Json rows = Json::array();
  if (const auto unset = run.absent.find(kSomaxconn); unset != run.absent.end()) {
    rows.push_back({{"name", name},
                    {"unavailable", unset->second + " The next row gets the same queue by asking "
                                                    "listen for the lower of the two limits."}});
    name = "by-backlog";
    backlog = std::min(backlog, somaxconn);
  }
  const Outcome outcome = measure(name, backlog, plan);
  rows.push_back(row_for(outcome, plan.conns));
  const Json verdicts =
      roomy ? judge_roomy(run.manifest, outcome, somaxconn) : judge_chosen(run.manifest, outcome);
  emit("summary", {{"rows", rows},
                   {"claims", applicable(run.manifest, run.params, verdicts)},
                   {"plots", plots_of(outcome)}});
}

}  // namespace ringside::labs

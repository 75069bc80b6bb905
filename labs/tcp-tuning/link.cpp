#include "turns.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/host.hpp"
#include "measure/cores.hpp"

namespace ringside::labs {

Link::Link(const Placement& placement, const std::function<void(const Fd&)>& prepare,
           std::function<void(const Fd&)> serve)
    : client_(open_socket({})) {
  const Fd listener = open_socket({});
  prepare(listener);
  prepare(client_);
  const timeval patience{.tv_sec = 5, .tv_usec = 0};
  set_option(client_, SOL_SOCKET, SO_SNDTIMEO, patience);
  set_option(client_, SOL_SOCKET, SO_RCVTIMEO, patience);
  bind_and_listen(listener, {}, 1);
  if (const int error = try_connect(client_, {.port = local_port(listener)}))
    throw_errno(error, "connect");
  Fd accepted(check(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  // If the thread fails, its socket closes, and the client's side reports that.
  server_ = std::jthread([cpus = placement.server_cpus, serve = std::move(serve),
                          accepted = std::move(accepted)]() mutable {
    const Fd socket = std::move(accepted);
    try {
      pin_to(cpus);
      serve(socket);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  });
}

Link::~Link() { client_.reset(); }

void send_all(const Fd& socket, std::span<const char> bytes) {
  while (!bytes.empty()) {
    bytes = bytes.subspan(
        check(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), "send"));
  }
}

bool receive_all(const Fd& socket, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t received = ::recv(socket.get(), bytes.data(), bytes.size(), 0);
    if (received <= 0) return false;
    bytes = bytes.subspan(received);
  }
  return true;
}

void take_turns(std::span<Contestant> rows, unsigned rounds, const Placement& placement) {
  pin_to(std::array{placement.generator_cpu});
  emit("environment", {{"values", {{"pinning", describe(placement)}}}});
  warn_about(placement);
  const Clock::time_point start = Clock::now();
  const CoreWatch cores(placement, [] { return cpu_time(CLOCK_PROCESS_CPUTIME_ID); });
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{std::random_device{}()};
  for (unsigned round = 0; round <= rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) {
      const double figure = rows[i].slice(round > 0);
      if (round > 0) rows[i].figures.push_back(figure);
    }
    emit("sample", {{"name", rows.front().name},
                    {"t_s", rounded(to_seconds(Clock::now() - start))},
                    {"progress", static_cast<double>(round) / rounds},
                    {"phase", round > 0 ? "measure" : "warmup"}});
  }
  report(cores.shares());
}

Json against_first(std::span<const Contestant> rows, std::string_view metric, Better better) {
  Json comparisons = Json::array();
  for (const Contestant& row : rows.subspan(1)) {
    if (const auto ratio = paired_ratio(row.figures, rows.front().figures))
      comparisons.push_back(comparison_of(row.name, rows.front().name, metric, *ratio, better));
  }
  return comparisons;
}

}  // namespace ringside::labs

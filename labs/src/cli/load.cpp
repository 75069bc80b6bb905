#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/host.hpp"
#include "cli/commands.hpp"
#include "load/generator.hpp"
#include "measure/report.hpp"
#include "uring/diagnosis.hpp"

namespace ringside {
namespace {

// Tries each of the host's addresses in turn, as curl does.
std::unique_ptr<Generator> connect_generator(const LoadOptions& options, Protocol protocol,
                                             Idle idle) {
  std::vector<std::string> failures;
  for (const Endpoint& server : resolve(options.server.host, options.server.port)) {
    try {
      return std::make_unique<Generator>(server, protocol, options.workload, idle,
                                         from_seconds(options.timeout_s));
    } catch (const std::system_error& error) {
      failures.emplace_back(error.what());
    }
  }
  throw std::runtime_error(fmt::format("{}", fmt::join(failures, "; ")));
}

}  // namespace

ExitCode load(const LoadOptions& options) {
  require_io_uring();
  const std::map<std::string, Protocol> protocols{
      {"tcp", Protocol::tcp}, {"grpc", Protocol::grpc}, {"http", Protocol::http}};
  const Protocol protocol = protocols.at(options.protocol);
  const Nanos timeout = from_seconds(options.timeout_s);
  // Spinning is safe only on a core that the user has set aside, as with `taskset -c 0`.
  const bool pinned = allowed_cpus().size() == 1 && ::sysconf(_SC_NPROCESSORS_ONLN) > 1;
  const auto generator = connect_generator(options, protocol, pinned ? Idle::spin : Idle::sleep);

  Histogram latencies;
  const auto run_for = [&](double seconds) {
    latencies.clear();
    return generator->run({from_seconds(seconds), options.rate_per_s, timeout, timeout}, latencies);
  };
  const LoadTally warmup = options.warmup_s > 0 ? run_for(options.warmup_s) : LoadTally{};
  LoadTally tally = run_for(options.duration_s);
  tally.add_errors_of(warmup);

  const Json fields = load_fields(tally, latencies, options.workload, protocol);
  if (options.json) {
    fmt::print("{}\n", fields.dump());
  } else {
    for (const auto& field : fields.items()) {
      if (field.value().is_number())
        fmt::print("{:<16}{:>12}\n", field.key(), field.value().dump());
    }
    if (tally.errors > 0) fmt::print("\nErrors: {}.\n", tally.describe_errors());
  }
  return tally.errors == 0 ? kSuccess : kFailed;
}

}  // namespace ringside

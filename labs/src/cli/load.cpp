#include <fmt/format.h>

#include "base/host.hpp"
#include "cli/commands.hpp"
#include "load/generator.hpp"
#include "measure/report.hpp"
#include "uring/diagnosis.hpp"

namespace ringside {

ExitCode load(const LoadOptions& options) {
  require_io_uring();
  const std::map<std::string, Protocol> protocols{
      {"tcp", Protocol::tcp}, {"grpc", Protocol::grpc}, {"http", Protocol::http}};
  const Protocol protocol = protocols.at(options.protocol);
  const Nanos timeout = from_seconds(options.timeout_s);
  // Spinning is safe only on a core that the user has set aside, as with `taskset -c 0`.
  const bool pinned = allowed_cpus().size() == 1 && ::sysconf(_SC_NPROCESSORS_ONLN) > 1;
  Generator generator(options.server, protocol, options.workload, pinned ? Idle::spin : Idle::sleep,
                      timeout);

  Histogram latencies;
  const auto run_for = [&](double seconds) {
    latencies.clear();
    return generator.run({from_seconds(seconds), options.rate_per_s, timeout, timeout}, latencies);
  };
  const std::uint64_t warmup_errors = options.warmup_s > 0 ? run_for(options.warmup_s).errors : 0;
  LoadTally tally = run_for(options.duration_s);
  tally.errors += warmup_errors;

  const Json fields = load_fields(tally, latencies, options.workload, protocol);
  if (options.json) {
    fmt::print("{}\n", fields.dump());
  } else {
    for (const auto& field : fields.items()) {
      if (field.value().is_number())
        fmt::print("{:<16}{:>12}\n", field.key(), field.value().dump());
    }
  }
  return tally.errors == 0 ? kSuccess : kFailed;
}

}  // namespace ringside

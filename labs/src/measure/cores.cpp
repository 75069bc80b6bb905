#include "measure/cores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ringside {

void warn_about(const Placement& placement, std::string_view both) {
  if (placement.shares_cpu() && placement.server_cpus.size() > 1) {
    warn("generator_shares_core",
         "The servers need two cores here, and the load generator shares one of them. Compare the "
         "rows with each other, and not with those of other runs.");
  } else if (placement.shares_cpu()) {
    warn("one_core", fmt::format("{} share one CPU, so each figure has the cost of both.", both));
  } else if (are_siblings(placement.generator_cpu, placement.server_cpus[0])) {
    warn("sibling_cores",
         fmt::format("{} run on two threads of one core, and slow each other.", both));
  }
}

CoreMonitor::CoreMonitor(const Placement& placement, std::function<Nanos()> ours)
    : placement_(placement),
      ours_(std::move(ours)),
      start_(Interference::now(placement)),
      ours_at_start_(ours_()) {}

CoreShares CoreMonitor::shares() const {
  const Interference end = Interference::now(placement_);
  const auto cores = static_cast<double>(placement_.cpus_in_use().size());
  const double available = to_seconds(end.at - start_.at) * cores;
  const Nanos others = (end.cores_busy - start_.cores_busy) - (ours_() - ours_at_start_);
  return {.others = std::max(0.0, to_seconds(others) / available),
          .stolen = to_seconds(end.stolen - start_.stolen) / available,
          .throttled = to_seconds(end.throttled - start_.throttled) / available};
}

void report(const CoreShares& shares) {
  emit("environment",
       {{"values", {{"cores_lost_percent", std::lround((shares.others + shares.stolen) * 100)}}}});
  for (const Warning& warning : warnings_about(shares)) warn(warning.code, warning.message);
}

}  // namespace ringside

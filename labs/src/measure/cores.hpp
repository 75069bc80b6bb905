#pragma once

#include <functional>

#include "measure/environment.hpp"
#include "measure/warnings.hpp"

// Whether a run had the cores that it needs, and had them to itself.
namespace ringside {

void warn_about(const Placement& placement,
                std::string_view both = "The servers and the load generator");

// Finds how much of the cores' time, from its creation on, went to anything but this run.
class CoreMonitor {
 public:
  // `ours` is the CPU time that the run has used so far.
  CoreMonitor(const Placement& placement, std::function<Nanos()> ours);

  [[nodiscard]] CoreShares shares() const;

 private:
  Placement placement_;
  std::function<Nanos()> ours_;
  Interference start_;
  Nanos ours_at_start_;
};

// Writes the share that was lost as a fact, and any warning.
void report(const CoreShares& shares);

}  // namespace ringside

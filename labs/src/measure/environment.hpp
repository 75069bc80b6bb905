// Facts about the host that a run reports with its results.
#pragma once

#include "base/output.hpp"
#include "measure/benchmark.hpp"

namespace ringside {

// The kernel, the CPU and its mitigations.
Json describe_host();

// Where the run's processes are pinned.
std::string describe(const Placement& placement);

// The cost of entering and leaving the kernel here, seccomp filter and mitigations included.
double bare_syscall_ns();

// Whether the two are hardware threads of one core.
bool are_siblings(int cpu, int other);

// Running totals of what can take a run's cores from it.
struct Interference {
  Clock::time_point at;
  Nanos cores_busy{};  // On all of the run's cores, whoever kept them so.
  Nanos stolen{};      // By the hypervisor.
  Nanos throttled{};   // By the container's CPU quota.

  static Interference now(const Placement& placement);
};

}  // namespace ringside

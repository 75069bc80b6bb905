#include "measure/grant.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "base/host.hpp"
#include "measure/environment.hpp"

namespace ringside {
namespace {

// Not sysconf, which in glibc 2.34 counts only the CPUs that this process may use.
std::size_t count_online_cpus() {
  std::istringstream stat(read_text("/proc/stat"));
  std::size_t count = 0;
  for (std::string line; std::getline(stat, line);)
    count += line.starts_with("cpu") && !line.starts_with("cpu ") ? 1 : 0;
  return count;
}

}  // namespace

std::vector<int> pair_for_slot(std::span<const int> allowed, unsigned slot,
                               const std::function<bool(int, int)>& are_siblings) {
  std::vector<int> cores;
  for (const int cpu : allowed) {
    if (std::ranges::none_of(cores, [&](int core) { return are_siblings(core, cpu); }))
      cores.push_back(cpu);
  }
  if (cores.size() < 2) cores.assign(allowed.begin(), allowed.end());
  if (cores.size() < 2) return cores;
  const std::size_t first = 2 * (slot % (cores.size() / 2));
  return {cores[first], cores[first + 1]};
}

std::vector<int> choose_cpus(const Grant& grant) {
  const std::vector<int> allowed = allowed_cpus();
  // A static CPU manager confines the pod to what it asked for, and always keeps some CPUs back.
  const bool exclusive = allowed.size() == grant.cpus && allowed.size() < count_online_cpus();
  Json facts = describe_host();
  facts["exclusive_cores"] = exclusive;
  facts["cpuset"] = exclusive ? fmt::format("applied: {}", fmt::join(allowed, ","))
                              : fmt::format("not applied: the pod shares {} CPUs", allowed.size());
  emit("environment", {{"values", facts}});
  if (!exclusive) {
    warn("cores_not_exclusive",
         "The node gave the pod CPU time and no cores of its own, so other pods can disturb a "
         "measurement. A kubelet with cpuManagerPolicy static gives whole cores.");
  }
  return pair_for_slot(allowed, grant.slot, are_siblings);
}

}  // namespace ringside

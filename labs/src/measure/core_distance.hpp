#pragma once

#include <vector>

#include "base/clock.hpp"

namespace ringside {

// How long a cache line takes to go from the generator's core to the servers' and back. Every
// request crosses between the two, so this changes the ratios. A hypervisor may move its virtual
// CPUs closer together or further apart at any moment, and tells the guest nothing.
class CoreDistance {
 public:
  // Takes about a millisecond. Call it on the generator's core, while the servers are idle.
  void sample(int server_cpu);

  // Writes the median as a fact, and a warning if the cores moved.
  void report() const;

 private:
  std::vector<Nanos> round_trips_;
};

}  // namespace ringside

#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "base/mapping.hpp"
#include "measure/call_counts.hpp"
#include "servers/server.hpp"

namespace ringside {

struct ServerUsage {
  Nanos cpu{};  // Of every thread in the process, an SQPOLL thread and ring workers among them.
  std::uint64_t context_switches = 0;
  CallCounts calls;

  ServerUsage& operator+=(const ServerUsage& other);
};

// A server in a process of its own, which ends with this object, or with this process.
class ServerProcess : Pinned {
 public:
  // Forks, so call it before starting any thread or ring.
  ServerProcess(const ServerKind& kind, int cpu, int spare_cpu);
  ~ServerProcess();

  // Waits until it listens. Throws what the server threw.
  Endpoint await_ready();

  // What it has used since the last call. This first waits for it to go idle, so that the tail of
  // one slice's work is charged to that slice and does not disturb the next.
  ServerUsage take_usage();

  // Throws, saying how, if the process has ended.
  void require_alive();

  // All its CPU time, up to the last take_usage().
  [[nodiscard]] Nanos total_cpu() const { return last_cpu_; }

 private:
  struct Threads {
    std::uint64_t new_switches = 0;
    bool running = false;
    bool polling = false;
  };
  Threads inspect_threads();

  const ServerKind& kind_;
  Mapping counts_{sizeof(CallCounts), MAP_SHARED};
  Fd report_;
  pid_t pid_ = -1;
  clockid_t cpu_clock_{};
  Nanos last_cpu_{};
  CallCounts last_calls_;
  std::map<std::string, std::uint64_t> switches_by_thread_;
};

}  // namespace ringside

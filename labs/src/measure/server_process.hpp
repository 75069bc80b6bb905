#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "base/mapping.hpp"
#include "measure/call_counts.hpp"
#include "measure/switch_count.hpp"
#include "measure/tree_clock.hpp"
#include "servers/server.hpp"
#include "telemetry/service.hpp"

namespace ringside {

// A client sees its connection end a moment before the server's process can be seen to have.
inline constexpr Nanos kTimeToBeSeenDead = 100ms;

// What a server's process used: CPU time, context switches, system calls and memory.
struct ServerUsage {
  Nanos cpu{};  // Of every thread in the process, an SQPOLL thread and ring workers among them.
  CpuTicks ticks;
  std::uint64_t context_switches = 0;
  CallCounts calls;
  std::uint64_t resident_kib = 0;  // At the end. Of several added together, the most.

  ServerUsage& operator+=(const ServerUsage& other);
};

struct ServerSetup {
  std::vector<int> cpus;
  int spare_cpu = -1;
  bool metered = true;
  Endpoint endpoint;
  // If set, the new process calls it. What goes into the sink comes out of take_spans().
  std::function<std::unique_ptr<Service>(Service::Sink)> make_tracer;
  Handler handler;
  std::size_t connection_buffer_bytes = kConnectionBufferBytes;
  std::string command;  // For an outside server.
};

// A server in a process of its own, which ends with this object, or with this process. For an
// outside server that process is only the keeper, and what is measured is all of its descendants.
class ServerProcess : NonMovable {
 public:
  // Forks, so call it before starting any thread or ring.
  ServerProcess(const ServerKind& kind, const ServerSetup& setup);
  ~ServerProcess();

  // Waits until it listens. Throws what the server threw.
  Endpoint await_ready();

  // What it has used since the last call. This first waits for it to go idle, so that the tail of
  // one slice's work is charged to that slice and does not disturb the next.
  ServerUsage take_usage();

  // Throws, saying how, if the process has ended, or does within `wait`.
  void require_alive(Nanos wait = {});

  // As a shell would give it. Null if it is still running after `wait`.
  std::optional<int> exit_code(Nanos wait = {});

  // The processes that do the serving.
  std::vector<pid_t> members();

  // All its CPU time, up to the last take_usage().
  [[nodiscard]] Nanos total_cpu() const { return last_cpu_; }

  // Null if it is not metered. They can still be read once it has ended.
  [[nodiscard]] const ServerMeters* meters() const { return metered_ ? &shared_->meters : nullptr; }
  void take_spans(const std::function<void(std::string_view batch)>& take) const;
  [[nodiscard]] std::uint64_t dropped_span_batches() const { return shared_->dropped_batches; }

  // A server with a tracer exports its last spans as it stops, so it is worth a short wait.
  void ask_to_stop() const;
  void await_stop(Clock::time_point deadline);
  void kill();

 private:
  struct Shared {
    CallCounts calls;
    ServerMeters meters;
    Counter dropped_batches;
  };
  [[noreturn]] void run_child(const ServerSetup& setup, pid_t parent, const Fd& report,
                              const Fd& spans);

  struct Threads {
    std::uint64_t new_switches = 0;
    std::uint64_t resident_kib = 0;
    bool running = false;
    bool polling = false;
  };
  Threads inspect_threads(std::span<const pid_t> processes);
  void inspect_threads_of(pid_t process, Threads& threads);
  CpuUse cpu_use(std::span<const pid_t> processes);

  const ServerKind& kind_;
  bool metered_;
  bool traces_;
  Mapping mapping_{sizeof(Shared), MAP_SHARED};
  Shared* shared_ = new (mapping_.as<void>()) Shared{};
  Fd report_;
  Fd spans_;
  pid_t pid_ = -1;
  std::optional<int> exit_code_;
  clockid_t cpu_clock_{};
  struct Outside {
    ProcessTree tree;
    TreeClock clock;
  };
  std::optional<Outside> outside_;
  Nanos last_cpu_{};
  CpuTicks last_ticks_;
  CallCounts last_calls_;
  std::map<std::string, std::uint64_t> switches_by_thread_;
  // For gRPC, which ends threads under load. The other servers keep theirs, and one more would make
  // their file table a shared one, which costs them in every syscall.
  std::optional<SwitchCount> switch_count_;
};

}  // namespace ringside

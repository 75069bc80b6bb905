#pragma once

#include <atomic>
#include <thread>

#include "base/clock.hpp"
#include "base/non_movable.hpp"

namespace ringside {

// Notices when this whole process stands still, as under SIGSTOP, `podman pause` or a hypervisor
// that has stopped the machine. A server that stalls is a result. A pause is not, and a slice's own
// clock cannot tell the two apart, so a thread checks that it keeps waking on time.
class PauseWatch : NonMovable {
 public:
  // Starts the thread, so call it after any fork.
  void start();

  // Runs a slice again until no pause falls in it, and returns the last try's result.
  template <typename RunSlice>
  auto undisturbed(const RunSlice& run_slice) {
    while (true) {
      const Clock::time_point start = Clock::now();
      auto slice = run_slice();
      if (!drops_slice_from(start)) return slice;
    }
  }

  // Writes a warning if any slice was dropped.
  void report() const;

 private:
  bool drops_slice_from(Clock::time_point start);

  std::atomic<Clock::time_point> last_tick_;
  std::atomic<Clock::time_point> last_resumed_;
  unsigned dropped_ = 0;
  unsigned dropped_in_a_row_ = 0;
  Nanos lost_{};
  std::jthread ticker_;
};

}  // namespace ringside

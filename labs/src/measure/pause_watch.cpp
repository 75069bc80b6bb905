#include "measure/pause_watch.hpp"

#include <fmt/format.h>

#include <condition_variable>

#include "base/output.hpp"

namespace ringside {
namespace {

constexpr Nanos kTick = 100ms;
constexpr Nanos kPause = 500ms;  // Between two ticks. A CPU quota's period is far shorter.
constexpr unsigned kMaxDroppedInARow = 5;

}  // namespace

void PauseWatch::start() {
  last_tick_ = Clock::now();
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopping;
    while (!stopping.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
      const Clock::time_point now = Clock::now();
      if (now - last_tick_.load() > kPause) last_resumed_ = now;
      last_tick_ = now;
    }
  });
}

bool PauseWatch::drops_slice_from(Clock::time_point start) {
  // After a pause this thread may be the first to wake. The other's tick is then still overdue.
  while (Clock::now() - last_tick_.load() > kPause) std::this_thread::sleep_for(1ms);
  if (last_resumed_.load() < start) {
    dropped_in_a_row_ = 0;
    return false;
  }
  if (++dropped_in_a_row_ > kMaxDroppedInARow) {
    throw std::runtime_error(
        "The lab was paused again and again, so it could not measure. Run it when the machine is "
        "less busy, and is not being suspended.");
  }
  ++dropped_;
  lost_ += Clock::now() - start;
  return true;
}

void PauseWatch::report() const {
  if (dropped_ == 0) return;
  warn(
      "paused",
      fmt::format("The whole lab stood still, as it does when its container or its machine is "
                  "paused. What that touched was dropped and measured again: {} slice{}, {:.1f} s.",
                  dropped_, dropped_ == 1 ? "" : "s", to_seconds(lost_)));
}

}  // namespace ringside

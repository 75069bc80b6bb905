#include "measure/core_distance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "base/host.hpp"
#include "base/output.hpp"

namespace ringside {
namespace {

constexpr int kBatches = 8;
constexpr int kRoundTripsPerBatch = 200;
constexpr Nanos kSampleTimeout = 20ms;
constexpr int kMovedFactor = 2;

}  // namespace

void CoreDistance::sample(int server_cpu) {
  alignas(128) std::atomic<bool> asked = false;
  std::atomic<bool> pinned = false;
  const std::jthread other([&](const std::stop_token& stop) {
    pin_to(std::array{server_cpu});
    pinned = true;
    while (!stop.stop_requested()) {
      if (asked) asked = false;
    }
  });
  while (!pinned) std::this_thread::yield();

  // The fastest batch is the one that nothing interrupted.
  const Clock::time_point give_up = Clock::now() + kSampleTimeout;
  Nanos fastest = Nanos::max();
  for (int batch = 0; batch < kBatches; ++batch) {
    const Clock::time_point start = Clock::now();
    for (int trip = 0; trip < kRoundTripsPerBatch; ++trip) {
      asked = true;
      for (unsigned spins = 1; asked; ++spins) {
        if (spins % 4096 == 0 && Clock::now() > give_up) return;
      }
    }
    fastest = std::min<Nanos>(fastest, (Clock::now() - start) / kRoundTripsPerBatch);
  }
  round_trips_.push_back(fastest);
}

void CoreDistance::report() const {
  if (round_trips_.empty()) return;
  std::vector<Nanos> sorted = round_trips_;
  std::ranges::sort(sorted);
  emit("environment", {{"values", {{"core_round_trip_ns", sorted[sorted.size() / 2].count()}}}});
  if (sorted.back() < sorted.front() * kMovedFactor) return;
  warn(
      "cores_moved",
      fmt::format("A round trip between the run's two cores took from {} to {} ns, as it does when "
                  "a hypervisor moves them. The figures mix two placements, and a run that stays "
                  "in either may find other ratios.",
                  sorted.front().count(), sorted.back().count()));
}

}  // namespace ringside

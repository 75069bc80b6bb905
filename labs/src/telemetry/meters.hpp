// The counters and histograms that a server updates as it serves.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/clock.hpp"

namespace ringside {

// A server counts into these, and someone else exports them: another thread, or through shared
// memory another process. A request so costs a few additions, with no lock, lookup or allocation.
using Counter = std::atomic<std::uint64_t>;

// OpenTelemetry's suggested buckets start at 5 ms, and would put every call in the first.
inline constexpr auto kDurationBounds = std::to_array<Nanos>(
    {1us, 2us,    5us, 10us, 20us, 30us,   50us, 75us, 100us, 150us, 200us, 300us, 500us, 750us,
     1ms, 1500us, 2ms, 3ms,  5ms,  7500us, 10ms, 20ms, 50ms,  100ms, 250ms, 1s,    5s});
inline constexpr auto kBatchBounds =
    std::to_array<std::uint64_t>({1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024});

// A bucket holds what is at most its bound, and the last one all the rest.
template <typename T, std::size_t kSize>
std::size_t bucket_of(T value, const std::array<T, kSize>& bounds) {
  return std::ranges::lower_bound(bounds, value) - bounds.begin();
}

struct DurationMeter {
  std::array<Counter, kDurationBounds.size() + 1> counts;
  Counter sum_ns;

  // Any number of threads may call this.
  void record(Nanos duration, std::uint64_t times = 1) {
    counts[bucket_of(duration, kDurationBounds)].fetch_add(times, std::memory_order_relaxed);
    sum_ns.fetch_add(duration.count() * times, std::memory_order_relaxed);
  }
};

// The client chooses the method's name, so only known ones become label values.
inline constexpr auto kRpcMethods = std::to_array<std::string_view>({
    "ringside.v1.Echo/Echo",
    "grpc.health.v1.Health/Check",
    "grpc.health.v1.Health/Watch",
    "grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    "_OTHER",
});
// By gRPC's status code.
inline constexpr auto kRpcStatuses = std::to_array<std::string_view>(
    {"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND",
     "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED",
     "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"});

struct ServerMeters {
  // Of a TCP server, whose one thread writes them.
  Counter requests;
  Counter received_bytes;
  Counter connections;
  std::array<Counter, kBatchBounds.size() + 1> batches;
  Counter batched_events;

  // Of a gRPC server.
  std::array<std::array<DurationMeter, kRpcStatuses.size()>, kRpcMethods.size()> calls;
};

// A TCP server's thread reports here. While `target` is null, nothing is counted.
namespace meter {

inline constinit thread_local ServerMeters* target = nullptr;

// With one writer a plain load and store will do, without a locked instruction.
inline void add(Counter& counter, std::uint64_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

inline void connection() {
  if (target != nullptr) add(target->connections, 1);
}

// A byte stream has no framing, so each receive counts as a request.
inline void request(std::size_t bytes) {
  if (target == nullptr) return;
  add(target->requests, 1);
  add(target->received_bytes, bytes);
}

inline void batch(std::uint64_t events) {
  if (target == nullptr || events == 0) return;
  add(target->batches[bucket_of(events, kBatchBounds)], 1);
  add(target->batched_events, events);
}

}  // namespace meter
}  // namespace ringside

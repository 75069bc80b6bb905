#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <future>
#include <thread>

#include "lab/registry.hpp"
#include "load/generator.hpp"
#include "telemetry/meters.hpp"

// AddressSanitizer calls this on every allocation, so the unit tests need the sanitized build.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_malloc_hook(const volatile void* /*block*/, std::size_t /*bytes*/);

namespace {

thread_local std::atomic<std::uint64_t>* allocations = nullptr;

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
void __sanitizer_malloc_hook(const volatile void* /*block*/, std::size_t /*bytes*/) {
  if (allocations != nullptr) ++*allocations;
}

namespace ringside {
namespace {

TEST_CASE("uring, epoll and the coroutine servers allocate nothing per request, telemetry too") {
  for (const char* name : {"uring", "epoll", "coro", "coro-ring", "coro-http", "uring-callback"}) {
    CAPTURE(name);
    const ServerKind& kind = find_server(name);
    const StopEvent stop;
    std::atomic<std::uint64_t> count = 0;
    const auto meters = std::make_unique<ServerMeters>();
    std::promise<std::uint16_t> port;
    const std::jthread server([&] {
      allocations = &count;
      meter::target = meters.get();
      kind.serve({.stop = stop, .drain_timeout = 0s, .on_listening = [&](std::uint16_t bound) {
                    port.set_value(bound);
                  }});
    });
    Generator generator({.port = port.get_future().get()}, kind.protocol, {}, Idle::sleep);
    Histogram latencies;
    generator.run({.length = 20ms}, latencies);

    const std::uint64_t when_warm = count;
    CHECK(when_warm > 0);  // The hook does see this thread.
    CHECK(generator.run({.length = 200ms}, latencies).requests >= 64);
    CHECK(count == when_warm);
    stop.set();
  }
}

}  // namespace
}  // namespace ringside

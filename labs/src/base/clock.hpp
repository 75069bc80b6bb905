// The clocks, and conversions between their units.
#pragma once

#include <chrono>
#include <ctime>

#include "base/error.hpp"

namespace ringside {

using Clock = std::chrono::steady_clock;
using Nanos = std::chrono::nanoseconds;
using namespace std::chrono_literals;

inline double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }
inline double to_micros(Nanos time) { return to_seconds(time) * 1e6; }
inline Nanos from_seconds(double seconds) {
  return std::chrono::round<Nanos>(std::chrono::duration<double>(seconds));
}

// User and kernel time on a CPU-time clock; by default, the calling thread's.
inline Nanos cpu_time(clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  timespec time{};
  check(::clock_gettime(clock, &time), "read a CPU clock");
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

}  // namespace ringside

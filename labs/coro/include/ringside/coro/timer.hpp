#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>

#include "ringside/coro/operation.hpp"
#include "ringside/coro/when.hpp"

namespace ringside::coro {
namespace detail {

inline auto timer(std::chrono::nanoseconds time, unsigned flags) {
  constexpr std::chrono::seconds kSecond{1};
  time = std::max(time, std::chrono::nanoseconds::zero());
  auto prepare = [due = __kernel_timespec{time / kSecond, (time % kSecond).count()}, flags](
                     io_uring_sqe* sqe) mutable { ::io_uring_prep_timeout(sqe, &due, 0, flags); };
  return operation(prepare).succeeding_with(ETIME);
}

}  // namespace detail

// Both give Result<>, which fails only if the task is cancelled.
inline auto sleep_for(std::chrono::nanoseconds time) { return detail::timer(time, 0); }
inline auto sleep_until(std::chrono::steady_clock::time_point due) {
  return detail::timer(due.time_since_epoch(), IORING_TIMEOUT_ABS);
}

// Cancels the work when the time is up, and then gives ETIMEDOUT in place of its ECANCELED.
// The work must give a Result.
// region: timeout
template <typename Work>
  requires std::constructible_from<AwaitResult<Work>, std::errc>
Task<AwaitResult<Work>> with_timeout(std::chrono::nanoseconds limit, Work work) {
  auto race = co_await when_any(std::move(work), sleep_for(limit));
  auto& [result, time_is_up] = race.outcomes;
  // Work that finished although the timer fired keeps its result.
  if (time_is_up && result.error() == std::errc::operation_canceled) {
    co_return std::errc::timed_out;
  }
  co_return std::move(result);
}
// endregion: timeout

}  // namespace ringside::coro

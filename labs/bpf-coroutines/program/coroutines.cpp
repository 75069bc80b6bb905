// The one file that Clang compiles. It is lowered once, and both sides' code comes from that.
#include "coroutines.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "ring.hpp"
#include "ring_access.hpp"
#include "segments.hpp"
#include "workload.hpp"

namespace ringside::bpf {

// region: journey
Task journey(std::uint64_t value) {
  co_await to_kernel();
  value = value * value + 1;
  per_side_leave_proof(0, value);

  co_await to_user();  // Floating point, which eBPF does not have.
  value = std::llround(std::sqrt(static_cast<double>(value)) * 1000);
  per_side_leave_proof(1, value);

  co_await to_kernel();
  value = value / 7 + value % 1009;
  per_side_leave_proof(2, value);

  co_await to_user();  // The standard library.
  std::string digits = std::to_string(value);
  std::ranges::reverse(digits);
  value = std::stoull(digits);
  per_side_leave_proof(3, value);
  co_return value;
}
// endregion: journey

// region: spin
Task spin(Side side, std::uint64_t value, std::uint64_t resumes) {
  for (; resumes > 0; --resumes) {
    co_await resume_on(side);
    value = scramble(value);
  }
  co_return value;
}
// endregion: spin

// After so many the coroutine sleeps in user space until its read is done.
constexpr std::uint32_t kMaxPolls = 16'384;

// region: chase
Task chase(Side side, std::uint64_t value, std::uint64_t reads) {
  co_await resume_on(side);
  for (; reads > 0; --reads) {
    submit_read(next_index(value) * sizeof(std::uint64_t));
    per_side_count_read();

    // Each poll is a resume, so no segment has a loop for the verifier to object to.
    std::uint32_t polls = 0;
    do {
      if (++polls > kMaxPolls || poller_is_asleep()) {
        co_await to_user();
        wake_poller_and_wait();
      }
      co_await resume_on(side);
    } while (!has_completion());

    if (const std::int32_t result = take_completion(); result != sizeof(std::uint64_t)) {
      co_await to_user();
      fail_read(result);
    }
    value = after_reading(value, word_read());
  }
  co_return value;
}
// endregion: chase

}  // namespace ringside::bpf

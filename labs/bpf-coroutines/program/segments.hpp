// What a coroutine's own source needs. Only a file that goes through the lowering includes this.
#pragma once

#include "task.hpp"

// Defined nowhere. The lowering finds kernel segments by this call, and then deletes it.
extern "C" [[clang::nomerge]] void kernel_segment_begins() noexcept;

namespace ringside::bpf {

// region: awaiters
template <bool kMayBeKernel>
struct Resume {
  Side side;

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  void await_suspend(Task::Handle task) const noexcept { task.promise().next = side; }
  void await_resume() const noexcept {
    if constexpr (kMayBeKernel) kernel_segment_begins();
  }
};

// What follows, up to the next co_await, may do anything.
inline Resume<false> to_user() noexcept { return {Side::user}; }
// What follows must be able to run as eBPF, or the build fails.
inline Resume<true> to_kernel() noexcept { return {Side::kernel}; }
// The same, with the side chosen at run time.
inline Resume<true> resume_on(Side side) noexcept { return {side}; }
// endregion: awaiters

// An index that the verifier can see is below kSize. Without the empty statement the optimiser
// drops a mask that it has proved in an earlier segment, of which the verifier knows nothing.
template <std::uint64_t kSize>
std::uint64_t bounded(std::uint64_t index) noexcept {
  static_assert(kSize > 0 && (kSize & (kSize - 1)) == 0, "The size must be a power of two.");
  asm volatile("" : "+r"(index));
  return index & (kSize - 1);
}

}  // namespace ringside::bpf

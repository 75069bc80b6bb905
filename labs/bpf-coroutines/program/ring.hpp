// An io_uring whose queues are inside a BPF map, so that a kernel segment can reach them.
#pragma once

#include <liburing/io_uring.h>

#include <array>
#include <cstdint>

#include "base/fd.hpp"
#include "task.hpp"

namespace ringside::bpf {

inline constexpr std::uint32_t kSubmissions = 4;
inline constexpr std::uint32_t kCompletions = 2 * kSubmissions;
inline constexpr std::size_t kQueueWords = kPageBytes / sizeof(std::uint32_t);

// NOLINTBEGIN(clang-analyzer-optin.performance.Padding): the kernel wants whole pages.
// region: ring-memory
struct RingMemory {
  // The kernel pins these two pages, and uses them in place of memory of its own.
  alignas(kPageBytes) std::array<io_uring_sqe, kSubmissions> sqes;
  alignas(kPageBytes) std::array<std::uint32_t, kQueueWords> queues;

  // Where in `queues` the kernel has put each field. A pointer would be of use to one side only.
  std::uint32_t sq_tail, sq_flags, cq_head, cq_tail, cqes;

  std::int32_t file;
  std::uint64_t word;          // What a read fills in.
  std::uint64_t word_address;  // Its address in user space, which to a segment is just a number.
};
// endregion: ring-memory
// NOLINTEND(clang-analyzer-optin.performance.Padding)

// Sets the ring up in `shared_ring`, with its SQPOLL thread on this CPU. The map must be there.
Fd open_ring(int poller_cpu);

// These two are for user segments.
void wake_poller_and_wait();
[[noreturn]] void fail_read(std::int32_t result);

// How often wake_poller_and_wait has entered the kernel.
std::uint64_t ring_syscalls();

}  // namespace ringside::bpf

// A global named shared_* is a map. User space maps it over the variable, and a kernel segment's
// references to it become references to the map.
extern "C" ringside::bpf::RingMemory shared_ring;

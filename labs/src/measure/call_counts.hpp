#pragma once

#include <cstdint>

namespace ringside {

// A server's system calls, counted by its own process, with no tracer to slow it and no privilege.
//
// The linker sends our calls into libc and liburing through wrappers (see RINGSIDE_COUNTED_CALLS in
// the build), each of which adds to these counts. That reaches all code compiled into this program,
// Asio's included, but not the calls that a shared library such as gRPC makes by itself.
struct CallCounts {
  std::uint64_t syscalls = 0;
  std::uint64_t wakeups = 0;      // Returns from epoll_wait or io_uring_enter.
  std::uint64_t completions = 0;  // Ring completions, or sockets reported ready.
};

// From now on, the calling thread's calls are counted there. Another process may read them.
void count_calls_into(CallCounts& counts);
CallCounts read_counts(CallCounts& counts);

// For a call that has no wrapper. After one that waits, count its wake-up too.
void count_call();
void count_wakeup(long ready);

}  // namespace ringside

#include "measure/call_counts.hpp"

#include <liburing.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <atomic>
#include <utility>

#include "telemetry/meters.hpp"

namespace ringside {
namespace {

thread_local CallCounts* current = nullptr;
thread_local unsigned counted_cq_head = 0;

// One thread writes, so a plain load and store will do, without a locked instruction.
void add(std::uint64_t CallCounts::* counter, std::uint64_t amount = 1) {
  if (current == nullptr) return;
  const std::atomic_ref value(current->*counter);
  value.store(value.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

// liburing makes its syscalls inline, and only when it must. These are its own conditions.
bool must_enter(const io_uring* ring, bool waits) {
  const unsigned flags = IO_URING_READ_ONCE(*ring->sq.kflags);
  if (waits || (flags & (IORING_SQ_CQ_OVERFLOW | IORING_SQ_TASKRUN)) != 0) return true;
  if (::io_uring_sq_ready(ring) == 0) return false;
  return (ring->flags & IORING_SETUP_SQPOLL) == 0 || (flags & IORING_SQ_NEED_WAKEUP) != 0;
}

void count_ring_call(const io_uring* ring, bool waits) {
  const unsigned moved = *ring->cq.khead - std::exchange(counted_cq_head, *ring->cq.khead);
  // The head goes back only when the thread starts on a new ring, as it does after the probe's.
  const unsigned completions = static_cast<int>(moved) < 0 ? 0 : moved;
  meter::batch(completions);
  if (current == nullptr) return;
  if (must_enter(ring, waits)) {
    add(&CallCounts::syscalls);
    add(&CallCounts::wakeups);
  }
  add(&CallCounts::completions, completions);
}

}  // namespace

void count_calls_into(CallCounts& counts) { current = &counts; }

CallCounts read_counts(CallCounts& counts) {
  return {std::atomic_ref(counts.syscalls).load(), std::atomic_ref(counts.wakeups).load(),
          std::atomic_ref(counts.completions).load()};
}

void count_call() { add(&CallCounts::syscalls); }

void count_wakeup(long ready) {
  add(&CallCounts::wakeups);
  if (ready <= 0) return;
  add(&CallCounts::completions, ready);
  meter::batch(ready);
}

// The linker chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

decltype(::recv) __real_recv;
ssize_t __wrap_recv(int fd, void* bytes, size_t size, int flags) {
  count_call();
  return __real_recv(fd, bytes, size, flags);
}

decltype(::send) __real_send;
ssize_t __wrap_send(int fd, const void* bytes, size_t size, int flags) {
  count_call();
  return __real_send(fd, bytes, size, flags);
}

decltype(::epoll_ctl) __real_epoll_ctl;
int __wrap_epoll_ctl(int epoll, int operation, int fd, epoll_event* event) {
  count_call();
  return __real_epoll_ctl(epoll, operation, fd, event);
}

decltype(::epoll_wait) __real_epoll_wait;
int __wrap_epoll_wait(int epoll, epoll_event* events, int room, int timeout_ms) {
  count_call();
  const int ready = __real_epoll_wait(epoll, events, room, timeout_ms);
  count_wakeup(ready);
  return ready;
}

decltype(::io_uring_submit) __real_io_uring_submit;
int __wrap_io_uring_submit(io_uring* ring) {
  count_ring_call(ring, false);
  return __real_io_uring_submit(ring);
}

decltype(::io_uring_submit_and_wait) __real_io_uring_submit_and_wait;
int __wrap_io_uring_submit_and_wait(io_uring* ring, unsigned wanted) {
  count_ring_call(ring, wanted > 0);
  return __real_io_uring_submit_and_wait(ring, wanted);
}

decltype(::io_uring_submit_and_wait_timeout) __real_io_uring_submit_and_wait_timeout;
int __wrap_io_uring_submit_and_wait_timeout(io_uring* ring, io_uring_cqe** first, unsigned wanted,
                                            __kernel_timespec* timeout, sigset_t* signals) {
  count_ring_call(ring, wanted > ::io_uring_cq_ready(ring));
  return __real_io_uring_submit_and_wait_timeout(ring, first, wanted, timeout, signals);
}

// What the inline io_uring_wait_cqe and io_uring_peek_cqe call when no completion is ready.
decltype(::__io_uring_get_cqe) __real___io_uring_get_cqe;
int __wrap___io_uring_get_cqe(io_uring* ring, io_uring_cqe** first, unsigned submit,
                              unsigned wanted, sigset_t* signals) {
  if (wanted > 0 || (IO_URING_READ_ONCE(*ring->sq.kflags) & IORING_SQ_CQ_OVERFLOW) != 0) {
    count_ring_call(ring, true);
  }
  return __real___io_uring_get_cqe(ring, first, submit, wanted, signals);
}

// What the inline io_uring_sqring_wait calls under SQPOLL, when the queue is full.
decltype(::__io_uring_sqring_wait) __real___io_uring_sqring_wait;
int __wrap___io_uring_sqring_wait(io_uring* ring) {
  count_call();
  return __real___io_uring_sqring_wait(ring);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace ringside

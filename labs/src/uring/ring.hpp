// A thin wrapper of liburing, for the servers and the load generator.
#pragma once

#include <liburing.h>

#include <cstdint>

#include "base/clock.hpp"
#include "base/non_movable.hpp"

namespace ringside {

// region: defer-flags
// Deferring needs the promise that one thread makes all submissions.
inline constexpr unsigned kDeferFlags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
// endregion: defer-flags

struct RingOptions {
  unsigned sq_entries = 1024;
  // A multishot request completes many times, so this queue is the larger. If it fills all the
  // same, the kernel keeps the overflow and ends the multishot, which its owner then renews.
  unsigned cq_entries = 8192;
  unsigned flags = 0;  // IORING_SETUP_*
  unsigned sqpoll_idle_ms = 0;
  int sqpoll_cpu = -1;
};

// Owns an io_uring. Declare it after the buffers that its requests point into: its destructor
// cancels those requests and waits for them.
class Ring : NonMovable {
 public:
  explicit Ring(const RingOptions& options);
  ~Ring();

  // Whether this kernel accepts the given IORING_SETUP_* flags.
  static bool supports(unsigned flags);

  // A free submission entry. When the queue is full, this submits it to make room.
  io_uring_sqe* next_sqe();

  void submit();
  // Waits for one completion, in the kernel only if none is ready.
  void wait();
  void submit_and_wait(unsigned completions = 1);
  void submit_and_wait(unsigned completions, Nanos timeout);
  // Submits, and collects what has completed without waiting for more.
  void submit_and_poll();

  // True if submit_and_poll() would find something. It reads shared memory alone.
  [[nodiscard]] bool has_work() const;

  // Hands each ready completion to the handler, then frees all their slots at once.
  template <typename Handler>
  unsigned drain(Handler handle) {
    unsigned head = 0;
    unsigned count = 0;
    io_uring_cqe* cqe = nullptr;
    io_uring_for_each_cqe(&ring_, head, cqe) {
      handle(*cqe);
      ++count;
    }
    ::io_uring_cq_advance(&ring_, count);
    return count;
  }

  void register_file_table(unsigned slots);
  void install_file(unsigned slot, int fd);
  // Returns how many requests it cancelled, or a negative error number.
  int cancel_all() noexcept;

  io_uring* get() { return &ring_; }

 private:
  io_uring ring_{};
};

// For liburing, which returns a negative error number and leaves errno alone.
int check_ring(int result, const char* what);

inline __kernel_timespec to_timespec(Nanos time) { return {time / 1s, (time % 1s).count()}; }

// A request's user data: what it does, and for which connection.
template <typename Op>
struct Tag {
  Op op;
  std::uint32_t slot = 0;

  static Tag of(const io_uring_cqe& cqe) {
    return {static_cast<Op>(cqe.user_data >> 32U), static_cast<std::uint32_t>(cqe.user_data)};
  }
  [[nodiscard]] std::uint64_t bits() const { return static_cast<std::uint64_t>(op) << 32U | slot; }
  void mark(io_uring_sqe* sqe) const { ::io_uring_sqe_set_data64(sqe, bits()); }
};

// False on the last completion of a request; always so, unless the request is multishot.
inline bool has_more(const io_uring_cqe& cqe) { return (cqe.flags & IORING_CQE_F_MORE) != 0; }

}  // namespace ringside

#pragma once

#include <liburing.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "ringside/coro/result.hpp"
#include "ringside/coro/task.hpp"

namespace ringside::coro {

// What a submission's user_data points at. It must stay where it is until its last completion.
class Request {
 public:
  // `result` and `flags` are the completion's. Without IORING_CQE_F_MORE, it is the last.
  virtual void complete(int result, std::uint32_t flags) = 0;

 protected:
  ~Request() = default;
};

struct RingOptions {
  unsigned sq_entries = 1024;  // Neither size limits how many operations can be in flight.
  unsigned cq_entries = 8192;
};

// An io_uring and its event loop. Only the thread that created it may use it.
class Ring {
 public:
  static Result<std::unique_ptr<Ring>> create(const RingOptions& options = {});
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  // The ring that is running the calling task.
  static Ring& current() {
    if (running == nullptr) detail::fail("no ring is running on this thread");
    return *running;
  }

  // Runs the task until it has ended and nothing is in flight.
  template <typename T>
  T run(Task<T> task) {
    Root root;
    loop(task.begin(root), root);
    return task.await_resume();
  }

  // Queues an entry that `prepare` fills in. The loop submits it, together with all the others.
  template <typename Prepare>
  void start(Request& request, Prepare&& prepare) {
    io_uring_sqe* sqe = next_sqe();
    prepare(sqe);
    ::io_uring_sqe_set_data(sqe, &request);
    ++in_flight_;
    if (sqe->opcode == IORING_OP_SEND) ++queued_sends_;
  }

  // Asks the kernel to end a request early. It completes all the same, perhaps with success.
  void cancel(Request& request);

  // Lets a busy loop wait up to 128 µs for a fuller batch from this many peers. 0 turns that off.
  void batch_for(std::size_t peers) { peers_ = peers; }

  [[nodiscard]] std::size_t in_flight() const { return in_flight_; }
  // True if the kernel has DEFER_TASKRUN, from Linux 6.1. If not, the ring uses COOP_TASKRUN.
  [[nodiscard]] bool defers_task_run() const {
    return (ring_.flags & IORING_SETUP_DEFER_TASKRUN) != 0;
  }
  // For liburing's io_uring_register functions.
  io_uring* native_handle() { return &ring_; }

 private:
  struct Root final : detail::Strand {
    bool ended = false;
    void on_end() noexcept override { ended = true; }
  };

  explicit Ring(const io_uring& ring) : ring_(ring) {}

  io_uring_sqe* next_sqe();
  void loop(detail::Frame& first, const Root& root) noexcept;
  void submit_and_wait();

  static inline constinit thread_local Ring* running = nullptr;

  io_uring ring_;
  std::size_t in_flight_ = 0;
  std::size_t peers_ = 0;
  unsigned queued_sends_ = 0;
};

}  // namespace ringside::coro

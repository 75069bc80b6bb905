#include "uring/ring.hpp"

#include "base/error.hpp"
#include "uring/diagnosis.hpp"

namespace ringside {
namespace {

// A signal, a time-out or a completion queue that needs draining ends a wait early. None is a
// fault: the caller drains what there is, and comes back.
void check_wait(int result) {
  if (result != -EINTR && result != -ETIME && result != -EBUSY && result != -EAGAIN) {
    check_ring(result, "io_uring_enter");
  }
}

}  // namespace

int check_ring(int result, const char* what) {
  // Rings and registered buffers count against RLIMIT_MEMLOCK.
  if (result == -ENOMEM) throw UnsupportedHost(diagnose(ENOMEM, {}).message);
  if (result < 0) throw_errno(-result, what);
  return result;
}

Ring::Ring(const RingOptions& options) {
  io_uring_params params{};
  // Without SUBMIT_ALL, one bad entry would leave the rest of its batch unsubmitted.
  params.flags = options.flags | IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL;
  params.cq_entries = options.cq_entries;
  params.sq_thread_idle = options.sqpoll_idle_ms;
  if (options.sqpoll_cpu >= 0) {
    params.flags |= IORING_SETUP_SQ_AFF;
    params.sq_thread_cpu = static_cast<unsigned>(options.sqpoll_cpu);
  }
  if (const int result = ::io_uring_queue_init_params(options.sq_entries, &ring_, &params);
      result < 0) {
    throw UnsupportedHost(diagnose(-result, RingRestrictions::of_this_process()).message);
  }
  // Waiting for a client is idleness. Before Linux 6.15 this fails, and the wait may count as
  // iowait.
  ::io_uring_set_iowait(&ring_, false);
}

// region: destructor
Ring::~Ring() {
  cancel_all();
  ::io_uring_queue_exit(&ring_);
}
// endregion: destructor

bool Ring::supports(unsigned flags) {
  io_uring ring{};
  const int result = ::io_uring_queue_init(2, &ring, flags);
  if (result == 0) ::io_uring_queue_exit(&ring);
  // Any other error is not about the flags, and creating the real ring will report it.
  return result != -EINVAL;
}

io_uring_sqe* Ring::next_sqe() {
  while (true) {
    if (io_uring_sqe* sqe = ::io_uring_get_sqe(&ring_)) return sqe;
    submit();
    // With SQPOLL, a slot is free only once the poller has taken it. Otherwise this is a no-op.
    check_wait(::io_uring_sqring_wait(&ring_));
  }
}

void Ring::submit() { check_wait(::io_uring_submit(&ring_)); }

void Ring::wait() {
  io_uring_cqe* first = nullptr;
  check_wait(::io_uring_wait_cqe(&ring_, &first));
}

void Ring::submit_and_wait(unsigned completions) {
  check_wait(::io_uring_submit_and_wait(&ring_, completions));
}

void Ring::submit_and_wait(unsigned completions, Nanos timeout) {
  io_uring_cqe* first = nullptr;
  __kernel_timespec limit = to_timespec(timeout);
  check_wait(::io_uring_submit_and_wait_timeout(&ring_, &first, completions, &limit, nullptr));
}

void Ring::submit_and_poll() { check_wait(::io_uring_submit_and_get_events(&ring_)); }

bool Ring::has_work() const {
  const unsigned flags = IO_URING_READ_ONCE(*ring_.sq.kflags);
  return ::io_uring_cq_ready(&ring_) > 0 || ::io_uring_sq_ready(&ring_) > 0 ||
         (flags & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) != 0;
}

void Ring::register_file_table(unsigned slots) {
  check_ring(::io_uring_register_files_sparse(&ring_, slots), "register a file table");
}

void Ring::install_file(unsigned slot, int fd) {
  check_ring(::io_uring_register_files_update(&ring_, slot, &fd, 1), "register a file");
}

int Ring::cancel_all() noexcept {
  io_uring_sync_cancel_reg all{};
  all.flags = IORING_ASYNC_CANCEL_ANY;
  all.timeout = to_timespec(1s);
  return ::io_uring_register_sync_cancel(&ring_, &all);
}

}  // namespace ringside

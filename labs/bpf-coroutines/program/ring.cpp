#include "ring.hpp"

#include <sys/syscall.h>

#include <cstring>

#include "base/error.hpp"

ringside::bpf::RingMemory shared_ring;

namespace ringside::bpf {
namespace {

// Short, so that the poller has stopped spinning before most of another row's slice.
constexpr std::uint32_t kPollerIdleMs = 1;

int ring_fd = -1;
std::uint64_t syscalls = 0;

std::uint64_t address_of(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }

[[noreturn]] void refuse(int error) {
  if (error == EINVAL) {
    throw UnsupportedHost(
        "This kernel refused a ring in the caller's own memory (EINVAL). That takes "
        "IORING_SETUP_NO_MMAP and IORING_SETUP_NO_SQARRAY: use Linux 6.6 or later.");
  }
  if (error == ENOSYS || error == EPERM || error == EACCES) {
    throw UnsupportedHost(std::string("io_uring is refused here (") + ::strerrorname_np(error) +
                          "). `ringside doctor` names the cause and the fix.");
  }
  throw_errno(error, "set up a ring in the map");
}

}  // namespace

Fd open_ring(int poller_cpu) {
  // region: open-ring
  io_uring_params params{};
  params.flags =
      IORING_SETUP_NO_MMAP | IORING_SETUP_NO_SQARRAY | IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF;
  params.sq_off.user_addr = address_of(shared_ring.sqes.data());
  params.cq_off.user_addr = address_of(shared_ring.queues.data());
  params.sq_thread_cpu = poller_cpu;
  params.sq_thread_idle = kPollerIdleMs;
  Fd ring(static_cast<int>(::syscall(SYS_io_uring_setup, kSubmissions, &params)));
  // endregion: open-ring
  if (!ring) refuse(errno);

  constexpr std::uint32_t kWord = sizeof(std::uint32_t);
  shared_ring.sq_tail = params.sq_off.tail / kWord;
  shared_ring.sq_flags = params.sq_off.flags / kWord;
  shared_ring.cq_head = params.cq_off.head / kWord;
  shared_ring.cq_tail = params.cq_off.tail / kWord;
  shared_ring.cqes = params.cq_off.cqes / kWord;
  shared_ring.word_address = address_of(&shared_ring.word);
  ring_fd = ring.get();
  return ring;
}

void wake_poller_and_wait() {
  constexpr unsigned kFlags = IORING_ENTER_SQ_WAKEUP | IORING_ENTER_GETEVENTS;
  ++syscalls;
  // After a signal the coroutine finds no completion, and comes back.
  if (::syscall(SYS_io_uring_enter, ring_fd, 0, 1, kFlags, nullptr, 0) < 0 && errno != EINTR)
    throw_errno(errno, "wait for a read");
}

void fail_read(std::int32_t result) {
  if (result < 0) throw_errno(-result, "read through the ring");
  throw std::runtime_error("A read through the ring gave " + std::to_string(result) + " bytes.");
}

std::uint64_t ring_syscalls() { return syscalls; }

}  // namespace ringside::bpf

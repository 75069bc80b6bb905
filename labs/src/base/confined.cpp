#include "base/confined.hpp"

#include <fmt/format.h>
#include <linux/close_range.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/error.hpp"

namespace ringside {
namespace {

// A seccomp filter, on top of the container's. That one refuses every other calling convention.
class CallFilter {
 public:
  void refuse(int call, std::uint32_t action) {
    load(offsetof(seccomp_data, nr));
    jump(BPF_JEQ, call, 0, 1);
    give(action);
  }

  void refuse_unless_first_is(int call, std::uint32_t value, std::uint32_t action) {
    load_first_argument_of(call);
    jump(BPF_JEQ, value, 1, 0);
    give(action);
  }

  void refuse_if_first_exceeds(int call, std::uint32_t value, std::uint32_t action) {
    load_first_argument_of(call);
    jump(BPF_JGT, value, 0, 1);
    give(action);
  }

  bool install() {
    give(SECCOMP_RET_ALLOW);
    const sock_fprog program{static_cast<unsigned short>(steps_.size()), steps_.data()};
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  }

 private:
  // For any other call, this skips the two steps that follow it.
  void load_first_argument_of(int call) {
    load(offsetof(seccomp_data, nr));
    jump(BPF_JEQ, call, 0, 3);
    load(offsetof(seccomp_data, args));
  }
  void load(std::uint32_t offset) { steps_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}); }
  void give(std::uint32_t action) { steps_.push_back({BPF_RET | BPF_K, 0, 0, action}); }
  void jump(unsigned test, std::uint32_t value, std::uint8_t if_so, std::uint8_t if_not) {
    steps_.push_back({static_cast<std::uint16_t>(BPF_JMP | test), if_so, if_not, value});
  }

  std::vector<sock_filter> steps_;
};

}  // namespace

std::string receive_program(std::size_t bytes) {
  check(::prctl(PR_SET_DUMPABLE, 0), "hide the checker's memory");
  const int file = check(::memfd_create("server", MFD_CLOEXEC), "make room for the program");
  for (std::array<char, 65536> chunk{}; bytes > 0;) {
    const ssize_t size = ::read(STDIN_FILENO, chunk.data(), std::min(bytes, chunk.size()));
    if (size <= 0) throw UsageError("standard input ended before the whole program had come");
    bytes -= check(::write(file, chunk.data(), size), "keep the program");
  }
  return fmt::format("/proc/self/fd/{}", file);
}

void become_confined(const std::string& path, const std::string& argument) {
  CallFilter filter;
  for (const int call : {SYS_clone, SYS_clone3, SYS_ptrace})
    filter.refuse(call, SECCOMP_RET_KILL_PROCESS);
#ifdef SYS_fork
  for (const int call : {SYS_fork, SYS_vfork}) filter.refuse(call, SECCOMP_RET_KILL_PROCESS);
#endif
  for (const int call : {SYS_kill, SYS_tgkill})  // abort() signals its own process.
    filter.refuse_unless_first_is(call, ::getpid(), SECCOMP_RET_KILL_PROCESS);
  filter.refuse(SYS_sched_setaffinity, SECCOMP_RET_ERRNO | EPERM);
  filter.refuse_unless_first_is(SYS_prlimit64, 0, SECCOMP_RET_ERRNO | EPERM);
  // As the kernel answers above its own limit.
  filter.refuse_if_first_exceeds(SYS_io_uring_setup, kMostRingEntries, SECCOMP_RET_ERRNO | EINVAL);

  const std::array<char*, 1> no_variables{};
  if (::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0 &&
      filter.install()) {
    ::execle(path.c_str(), "server", argument.c_str(), nullptr, no_variables.data());
  }
}

}  // namespace ringside

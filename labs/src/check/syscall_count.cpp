#include "check/syscall_count.hpp"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <future>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace ringside {
namespace {

constexpr int kSyscallStop = SIGTRAP | 0x80;  // With PTRACE_O_TRACESYSGOOD.

std::uint64_t trace_calls(pid_t thread, const std::function<void()>& prepare,
                          const std::function<void()>& work) {
  if (::ptrace(PTRACE_SEIZE, thread, 0L, long{PTRACE_O_TRACESYSGOOD}) < 0) {
    throw UnsupportedHost(fmt::format(
        "The server's system calls cannot be counted, as it cannot be traced ({}). That needs "
        "kernel.yama.ptrace_scope at 0 or 1, and no debugger attached.",
        std::generic_category().message(errno)));
  }
  int status = 0;
  ::ptrace(PTRACE_INTERRUPT, thread, 0L, 0L);
  ::waitpid(thread, &status, __WALL);
  prepare();
  auto working = std::async(std::launch::async, work);
  ::ptrace(PTRACE_SYSCALL, thread, 0L, 0L);
  std::uint64_t stops = 0;
  while (working.wait_for(20us) != std::future_status::ready) {
    if (::waitpid(thread, &status, __WALL | WNOHANG) != thread || !WIFSTOPPED(status)) continue;
    const bool is_call = WSTOPSIG(status) == kSyscallStop;
    const bool is_signal = !is_call && status >> 16 == 0;
    stops += is_call ? 1 : 0;
    ::ptrace(PTRACE_SYSCALL, thread, 0L, is_signal ? long{WSTOPSIG(status)} : 0L);
  }
  working.get();
  return (stops + 1) / 2;  // It stops on the way into each call, and on the way out.
}

}  // namespace

std::uint64_t count_syscalls(pid_t thread, const std::function<void()>& prepare,
                             const std::function<void()>& work) {
  // The kernel lets the server go when the thread that traces it ends, however that comes about.
  return std::async(std::launch::async, trace_calls, thread, prepare, work).get();
}

}  // namespace ringside

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

namespace ringside {

// Holds a thread still during `prepare`, and then counts its system calls until `work` returns. It
// traces the thread, as strace does, so it suits a check and never a timing.
std::uint64_t count_syscalls(pid_t thread, const std::function<void()>& prepare,
                             const std::function<void()>& work);

}  // namespace ringside

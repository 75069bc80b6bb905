#pragma once

#include <poll.h>

#include <cerrno>

#include "base/error.hpp"

namespace ringside {

// Waits until a read would not block, which an error or a hang-up also means. -1 waits for ever.
inline bool is_readable(int fd, int timeout_ms) {
  pollfd watch{.fd = fd, .events = POLLIN, .revents = 0};
  while (::poll(&watch, 1, timeout_ms) < 0) {
    if (errno != EINTR) throw_errno(errno, "poll");
  }
  return watch.revents != 0;
}

}  // namespace ringside

#include "base/stop_event.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

#include "base/error.hpp"
#include "base/readable.hpp"

namespace ringside {
namespace {

std::atomic<int> signalled_fd{-1};

void on_signal(int /*signal*/) {
  const int saved = errno;
  ::eventfd_write(signalled_fd, 1);
  errno = saved;
}

}  // namespace

StopEvent::StopEvent() : event_(check(::eventfd(0, EFD_CLOEXEC), "eventfd")) {
  signalled_fd = event_.get();
  std::signal(SIGTERM, on_signal);
  std::signal(SIGINT, on_signal);
}

StopEvent::~StopEvent() { signalled_fd = -1; }

bool StopEvent::is_set() const { return is_readable(fd(), 0); }
void StopEvent::set() const { ::eventfd_write(fd(), 1); }
void StopEvent::wait() const { is_readable(fd(), -1); }

}  // namespace ringside

#include "aio.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>

#include <cstring>

#include "measure/call_counts.hpp"
#include "servers.hpp"

namespace ringside::labs {

Aio::Aio() : events_(kMaxInFlight) {
  if (::syscall(SYS_io_setup, kMaxInFlight, &context_) == 0) return;
  throw UnsupportedHost(fmt::format(
      "io_setup failed ({}): {}.", std::strerror(errno),
      errno == EAGAIN ? "the host has too little left of fs.aio-max-nr"
                      : "the kernel was built without AIO, or a seccomp profile blocks it"));
}

Aio::~Aio() { ::syscall(SYS_io_destroy, context_); }

iocb& Aio::queue(int opcode, int fd) {
  if (fd >= std::ssize(requests_)) requests_.resize(fd + 1);
  iocb& request = requests_[fd] = {};
  request.aio_data = request.aio_fildes = fd;
  request.aio_lio_opcode = opcode;
  queued_.push_back(&request);
  return request;
}

void Aio::poll(int fd) { queue(IOCB_CMD_POLL, fd).aio_buf = POLLIN; }

void Aio::transfer(int opcode, int fd, std::span<char> bytes) {
  iocb& request = queue(opcode, fd);
  request.aio_buf = reinterpret_cast<std::uintptr_t>(bytes.data());
  request.aio_nbytes = bytes.size();
}

// region: aio
std::span<const io_event> Aio::submit_and_wait() {
  for (std::span rest(queued_); !rest.empty();) {
    count_call();
    const long taken = ::syscall(SYS_io_submit, context_, rest.size(), rest.data());
    rest = rest.subspan(check(taken, "io_submit"));
  }
  queued_.clear();
  count_call();
  const long ready =
      ::syscall(SYS_io_getevents, context_, 1, events_.size(), events_.data(), nullptr);
  count_wakeup(ready);
  if (ready < 0 && errno == EINTR) return {};
  return std::span(events_).first(check(ready, "io_getevents"));
}
// endregion: aio

}  // namespace ringside::labs

#pragma once

#include <linux/aio_abi.h>

#include <deque>
#include <span>
#include <vector>

#include "base/non_movable.hpp"

namespace ringside::labs {

// Owns a Linux AIO context. libc has no wrappers for these calls.
class Aio : NonMovable {
 public:
  Aio();
  ~Aio();

  // Queues a request, whose event will carry the descriptor and the opcode. A descriptor may have
  // one request at a time.
  void poll(int fd);
  void transfer(int opcode, int fd, std::span<char> bytes);

  // Two syscalls: one submits what is queued, and one waits for an event or more.
  std::span<const io_event> submit_and_wait();

  static int fd_of(const io_event& event) { return static_cast<int>(event.data); }
  [[nodiscard]] int opcode_of(const io_event& event) const {
    return requests_[fd_of(event)].aio_lio_opcode;
  }

 private:
  iocb& queue(int opcode, int fd);

  aio_context_t context_ = 0;
  std::deque<iocb> requests_;  // By descriptor.
  std::vector<iocb*> queued_;
  std::vector<io_event> events_;
};

}  // namespace ringside::labs

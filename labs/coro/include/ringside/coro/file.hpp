// Operations on files, pipes and any other descriptor.
#pragma once

#include <fcntl.h>
#include <poll.h>

#include <cstdint>
#include <span>
#include <string>

#include "ringside/coro/operation.hpp"

namespace ringside::coro {

// As an offset: use the file's own position, and advance it.
inline constexpr std::uint64_t kFilePosition = ~std::uint64_t{0};

// Gives Result<Descriptor>. It adds O_CLOEXEC. Without O_NONBLOCK it runs on a worker thread.
inline auto open(std::string path, int flags, mode_t mode = 0666) {
  return operation<Descriptor>([path = std::move(path), flags, mode](io_uring_sqe* sqe) {
    ::io_uring_prep_openat(sqe, AT_FDCWD, path.c_str(), flags | O_CLOEXEC, mode);
    // The kernel's first try adds O_NONBLOCK, so a FIFO would open with no writer, and seem empty.
    if ((flags & O_NONBLOCK) == 0) sqe->flags |= IOSQE_ASYNC;
  });
}

// Gives Result<std::size_t>: how many bytes were read, which is 0 at the end of the file.
inline auto read(int fd, std::span<char> into, std::uint64_t offset = kFilePosition) {
  return operation<std::size_t>([=](io_uring_sqe* sqe) {
    ::io_uring_prep_read(sqe, fd, into.data(), detail::transfer_size(into.size()), offset);
  });
}

// Gives Result<std::size_t>: how many bytes were written, which may be fewer than all.
inline auto write(int fd, std::span<const char> bytes, std::uint64_t offset = kFilePosition) {
  return operation<std::size_t>([=](io_uring_sqe* sqe) {
    ::io_uring_prep_write(sqe, fd, bytes.data(), detail::transfer_size(bytes.size()), offset);
  });
}

// Gives Result<>.
inline auto fsync(int fd) {
  return operation([=](io_uring_sqe* sqe) { ::io_uring_prep_fsync(sqe, fd, 0); });
}

// Gives Result<>. It closes even in a cancelled task.
inline auto close(Descriptor descriptor) {
  auto prepare = [owned = std::move(descriptor)](io_uring_sqe* sqe) mutable {
    ::io_uring_prep_close(sqe, owned.release());
  };
  return operation(std::move(prepare), Cancellable::no);
}

// Gives Result<> once a read would not block. It reads nothing.
inline auto readable(int fd) {
  return operation([=](io_uring_sqe* sqe) { ::io_uring_prep_poll_add(sqe, fd, POLLIN); });
}

}  // namespace ringside::coro

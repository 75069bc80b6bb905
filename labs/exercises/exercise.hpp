// What every exercise starts from: errors, tags, a listener, a ring and a pool of buffers.
//
// Build: g++ -std=c++20 -O2 NAME.cpp $(pkg-config --cflags --libs liburing) -o server
// Run:   ./server 9000
#pragma once

#include <liburing.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

// Ends the program if liburing, or a completion, has given a negated error number.
inline int check(int result, const char* what) {
  if (result >= 0) return result;
  std::fprintf(stderr, "%s: %s\n", what, std::strerror(-result));
  std::_Exit(1);
}

// The same for a wait. After a signal, or a passing shortage in the kernel, the caller tries again.
inline void check_wait(int result) {
  if (result != -EINTR && result != -EAGAIN && result != -EBUSY) check(result, "wait");
}

enum class Op : std::uint8_t { accept, recv, send, cancel };

// What goes in a request's 64 bits of user_data: what it does, and on which descriptor.
inline std::uint64_t tag(Op op, int fd) {
  return (static_cast<std::uint64_t>(op) << 32U) | static_cast<std::uint32_t>(fd);
}
inline Op op_of(const io_uring_cqe& cqe) { return static_cast<Op>(cqe.user_data >> 32U); }
inline int fd_of(const io_uring_cqe& cqe) { return static_cast<int>(cqe.user_data & 0xFFFFFFFFU); }

// Listens on loopback, at the port that is the program's argument.
inline int listen_on(int argc, char** argv) {
  const auto or_fail = [](int result, const char* what) {
    return check(result < 0 ? -errno : result, what);
  };
  const int listener = or_fail(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const int on = 1;
  or_fail(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "SO_REUSEADDR");
  or_fail(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 9000);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  or_fail(bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address), "bind");
  or_fail(listen(listener, SOMAXCONN), "listen");
  return listener;
}

// A ring with room for 256 requests and 512 completions.
class Ring {
 public:
  explicit Ring(unsigned flags = 0) {
    check(io_uring_queue_init(256, &ring_, flags), "io_uring_queue_init");
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { io_uring_queue_exit(&ring_); }

  // An entry to fill in. The kernel first sees it at the next turn().
  io_uring_sqe* next_sqe(std::uint64_t user_data) {
    io_uring_sqe* sqe = io_uring_get_sqe(&ring_);
    if (sqe == nullptr) check(-ENOSPC, "io_uring_get_sqe");
    io_uring_sqe_set_data64(sqe, user_data);
    return sqe;
  }

  // Submits, waits for a completion, and handles those that are ready. Each may queue 4 requests.
  void turn(const auto& handle) {
    check_wait(io_uring_submit_and_wait(&ring_, 1));
    io_uring_cqe* cqe = nullptr;
    while (io_uring_sq_space_left(&ring_) >= 4 && io_uring_peek_cqe(&ring_, &cqe) == 0) {
      handle(*cqe);
      io_uring_cqe_seen(&ring_, cqe);
    }
  }

  io_uring* get() { return &ring_; }

 private:
  io_uring ring_{};
};

// Provided buffers of 4 KiB, in group 0. Their count is a power of two.
class Pool {
 public:
  Pool(Ring& ring, unsigned count) : ring_(ring), memory_(count) {
    int error = 0;
    buffers_ = io_uring_setup_buf_ring(ring.get(), count, 0, 0, &error);
    check(error, "io_uring_setup_buf_ring");
    for (unsigned id = 0; id < count; ++id) give(id);
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { io_uring_free_buf_ring(ring_.get(), buffers_, memory_.size(), 0); }

  // Offers a buffer to the kernel.
  void give(unsigned id) {
    const int mask = io_uring_buf_ring_mask(memory_.size());
    io_uring_buf_ring_add(buffers_, memory_[id].data(), memory_[id].size(), id, mask, 0);
    io_uring_buf_ring_advance(buffers_, 1);
  }

  [[nodiscard]] const char* buffer(unsigned id) const { return memory_[id].data(); }

 private:
  Ring& ring_;
  std::vector<std::array<char, 4096>> memory_;
  io_uring_buf_ring* buffers_ = nullptr;
};

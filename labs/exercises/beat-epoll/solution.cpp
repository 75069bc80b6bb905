#include "exercise.hpp"

namespace {

struct Connection {
  std::array<char, 4096> buffer{};
  std::span<const char> unsent;  // A part of the buffer. Empty while we are receiving.
};

class Server {
 public:
  explicit Server(int listener) : listener_(listener) {
    const unsigned flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
    check(io_uring_queue_init(256, &ring_, flags), "io_uring_queue_init");
  }

  [[noreturn]] void run() {
    queue_accept();
    while (true) {
      check_wait(io_uring_submit_and_wait(&ring_, 1));
      for (io_uring_cqe* cqe = nullptr; io_uring_peek_cqe(&ring_, &cqe) == 0;) {
        handle(*cqe);
        io_uring_cqe_seen(&ring_, cqe);
      }
    }
  }

 private:
  io_uring_sqe* next_sqe(std::uint64_t user_data) {
    while (io_uring_sq_space_left(&ring_) == 0) check_wait(io_uring_submit(&ring_));
    io_uring_sqe* sqe = io_uring_get_sqe(&ring_);
    io_uring_sqe_set_data64(sqe, user_data);
    return sqe;
  }

  void handle(const io_uring_cqe& cqe) {
    if (op_of(cqe) != Op::accept) return on_transfer(op_of(cqe), fd_of(cqe), cqe.res);
    const int fd = check(cqe.res, "accept");
    queue_transfer(fd, connections_[fd]);
    queue_accept();
  }

  void queue_accept() {
    io_uring_sqe* sqe = next_sqe(tag(Op::accept, listener_));
    io_uring_prep_accept(sqe, listener_, nullptr, nullptr, 0);
  }

  // A connection has exactly one request in flight: a receive, or a send.
  void queue_transfer(int fd, Connection& connection) {
    auto& [buffer, unsent] = connection;
    if (unsent.empty()) {
      io_uring_sqe* sqe = next_sqe(tag(Op::recv, fd));
      io_uring_prep_recv(sqe, fd, buffer.data(), buffer.size(), 0);
    } else {
      io_uring_sqe* sqe = next_sqe(tag(Op::send, fd));
      io_uring_prep_send(sqe, fd, unsent.data(), unsent.size(), MSG_NOSIGNAL);
    }
  }

  void on_transfer(Op op, int fd, int result) {
    if (result <= 0) {  // The end of the stream, or an error.
      connections_.erase(fd);
      close(fd);
      return;
    }
    Connection& connection = connections_.at(fd);
    if (op == Op::recv) {
      connection.unsent = std::span(connection.buffer).first(result);
    } else {
      connection.unsent = connection.unsent.subspan(result);
    }
    queue_transfer(fd, connection);
  }

  int listener_;
  std::unordered_map<int, Connection> connections_;
  io_uring ring_{};
};

}  // namespace

int main(int argc, char** argv) { Server(listen_on(argc, argv)).run(); }

#include "exercise.hpp"

namespace {

struct Connection {
  std::string sending;      // What the send in flight points at. Empty if there is none.
  std::string waiting;      // What has arrived since that send began.
  bool receiving = false;   // A multishot receive is in flight.
  bool cancelling = false;  // We have asked for it to end.
  bool ended = false;       // No more input is wanted.
};

class Server {
 public:
  explicit Server(int listener) : listener_(listener) {}

  [[noreturn]] void run() {
    queue_accept();
    while (true) ring_.turn([this](const io_uring_cqe& cqe) { handle(cqe); });
  }

 private:
  void handle(const io_uring_cqe& cqe) {
    if (op_of(cqe) == Op::recv) on_recv(fd_of(cqe), cqe);
    if (op_of(cqe) == Op::send) on_send(fd_of(cqe), cqe.res);
    if (op_of(cqe) != Op::accept) return;
    const int fd = check(cqe.res, "accept");
    advance(fd, connections_[fd]);
    queue_accept();
  }

  void queue_accept() {
    io_uring_sqe* sqe = ring_.next_sqe(tag(Op::accept, listener_));
    io_uring_prep_accept(sqe, listener_, nullptr, nullptr, 0);
  }

  void on_recv(int fd, const io_uring_cqe& cqe) {
    Connection& connection = connections_.at(fd);
    if ((cqe.flags & IORING_CQE_F_BUFFER) != 0) {
      const unsigned id = cqe.flags >> IORING_CQE_BUFFER_SHIFT;
      if (cqe.res > 0 && !connection.ended) connection.waiting.append(pool_.buffer(id), cqe.res);
      pool_.give(id);
    }
    const bool is_last = cqe.res <= 0;
    if (is_last) connection.receiving = connection.cancelling = false;
    if (cqe.res <= 0 && cqe.res != -ECANCELED && cqe.res != -ENOBUFS) connection.ended = true;
    advance(fd, connection);
  }

  void on_send(int fd, int result) {
    Connection& connection = connections_.at(fd);
    if (result < 0) {
      connection.ended = true;
      connection.waiting.clear();
    } else {  // The rest of a short send goes first.
      connection.waiting.insert(0, connection.sending, result);
    }
    connection.sending.clear();
    advance(fd, connection);
  }

  // Queues whatever the connection's state calls for.
  void advance(int fd, Connection& connection) {
    auto& [sending, waiting, receiving, cancelling, ended] = connection;
    if (sending.empty() && !waiting.empty()) {
      sending.swap(waiting);
      io_uring_sqe* sqe = ring_.next_sqe(tag(Op::send, fd));
      io_uring_prep_send(sqe, fd, sending.data(), sending.size(), MSG_NOSIGNAL);
    }
    const bool wants_input = !ended && waiting.size() < 65536;
    if (wants_input && !receiving) {
      io_uring_sqe* sqe = ring_.next_sqe(tag(Op::recv, fd));
      io_uring_prep_recv_multishot(sqe, fd, nullptr, 0, 0);
      sqe->flags |= IOSQE_BUFFER_SELECT;
      sqe->buf_group = 0;
      receiving = true;
    } else if (!wants_input && receiving && !cancelling) {
      io_uring_prep_cancel64(ring_.next_sqe(tag(Op::cancel, fd)), tag(Op::recv, fd), 0);
      cancelling = true;
    } else if (ended && !receiving && sending.empty()) {
      connections_.erase(fd);
      close(fd);
    }
  }

  int listener_;
  std::unordered_map<int, Connection> connections_;
  Ring ring_;
  Pool pool_{ring_, 1024};
};

}  // namespace

int main(int argc, char** argv) { Server(listen_on(argc, argv)).run(); }

// A whole echo server with nothing but liburing. It listens on loopback until it is killed.
//
//   g++ -std=c++20 -O2 first_server.cpp -luring -o first_server && ./first_server
#include <liburing.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <span>
#include <system_error>

namespace {

// region: errors
[[noreturn]] void fail(int error, const char* what) {
  throw std::system_error(error, std::generic_category(), what);
}

// libc returns -1 and sets errno.
int check_libc(int result, const char* what) {
  if (result < 0) fail(errno, what);
  return result;
}

// liburing returns the error, negated, and leaves errno alone.
void check_ring(int result, const char* what) {
  if (result < 0 && result != -EINTR) fail(-result, what);
}
// endregion: errors

// region: ring
struct Ring {
  Ring() { check_ring(io_uring_queue_init(256, &ring, 0), "io_uring_setup"); }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { io_uring_queue_exit(&ring); }

  // Null means that the queue is full. Submitting it makes room.
  io_uring_sqe* next_sqe() {
    while (true) {
      if (io_uring_sqe* sqe = io_uring_get_sqe(&ring)) return sqe;
      check_ring(io_uring_submit(&ring), "io_uring_enter");
    }
  }

  io_uring ring{};
};
// endregion: ring

// region: connection
struct Connection {
  explicit Connection(int fd) : socket(fd) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(socket); }

  int socket;
  std::array<char, 4096> buffer{};
  std::span<const char> unsent;  // Empty while we are receiving.
};

// The request owns the connection until its completion hands it back.
void queue_next(Ring& ring, std::unique_ptr<Connection> connection) {
  io_uring_sqe* sqe = ring.next_sqe();
  auto& [socket, buffer, unsent] = *connection;
  if (unsent.empty()) {
    io_uring_prep_recv(sqe, socket, buffer.data(), buffer.size(), 0);
  } else {
    io_uring_prep_send(sqe, socket, unsent.data(), unsent.size(), MSG_NOSIGNAL);
  }
  io_uring_sqe_set_data(sqe, connection.release());
}
// endregion: connection

// region: complete
void on_transfer(Ring& ring, std::unique_ptr<Connection> connection, int result) {
  if (result <= 0) return;  // The end of the stream, or an error. This closes it.
  const auto bytes = static_cast<std::size_t>(result);
  if (connection->unsent.empty()) {
    connection->unsent = std::span(connection->buffer).first(bytes);
  } else {  // A send may be short. Its rest goes before anything more is read.
    connection->unsent = connection->unsent.subspan(bytes);
  }
  queue_next(ring, std::move(connection));
}
// endregion: complete

// region: loop
void queue_accept(Ring& ring, int listener) {
  io_uring_sqe* sqe = ring.next_sqe();
  io_uring_prep_accept(sqe, listener, nullptr, nullptr, SOCK_CLOEXEC);
  io_uring_sqe_set_data(sqe, nullptr);  // Entries are reused, so always set it.
}

[[noreturn]] void serve(Ring& ring, int listener) {
  queue_accept(ring, listener);
  while (true) {
    check_ring(io_uring_submit_and_wait(&ring.ring, 1), "io_uring_enter");
    unsigned head = 0;
    unsigned seen = 0;
    io_uring_cqe* cqe = nullptr;
    io_uring_for_each_cqe(&ring.ring, head, cqe) {
      ++seen;
      if (auto* owner = static_cast<Connection*>(io_uring_cqe_get_data(cqe))) {
        on_transfer(ring, std::unique_ptr<Connection>(owner), cqe->res);
      } else {
        if (cqe->res >= 0) queue_next(ring, std::make_unique<Connection>(cqe->res));
        queue_accept(ring, listener);
      }
    }
    io_uring_cq_advance(&ring.ring, seen);
  }
}
// endregion: loop

int listen_on_any_port() {
  const int listener = check_libc(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const int on = 1;
  check_libc(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  check_libc(bind(listener, generic, size), "bind");
  check_libc(listen(listener, SOMAXCONN), "listen");
  check_libc(getsockname(listener, generic, &size), "getsockname");
  std::printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
  std::fflush(stdout);
  return listener;
}

}  // namespace

int main() {
  try {
    Ring ring;
    serve(ring, listen_on_any_port());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

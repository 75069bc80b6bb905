#include "exercise.hpp"

namespace {

// Submits the request that has been prepared, waits for it, and gives its result.
int finish(io_uring& ring) {
  check(io_uring_submit(&ring), "io_uring_submit");
  io_uring_cqe* cqe = nullptr;
  check(io_uring_wait_cqe(&ring, &cqe), "io_uring_wait_cqe");
  const int result = cqe->res;
  io_uring_cqe_seen(&ring, cqe);
  return result;
}

// Sends back what one client sends, with one request in flight at a time.
void serve(io_uring& ring, int client) {
  std::array<char, 4096> buffer{};
  while (true) {
    io_uring_prep_recv(io_uring_get_sqe(&ring), client, buffer.data(), buffer.size(), 0);
    const int size = finish(ring);
    if (size <= 0) return;  // The client has gone.

    const int flags = MSG_WAITALL | MSG_NOSIGNAL;
    io_uring_prep_send(io_uring_get_sqe(&ring), client, buffer.data(), size, flags);
    if (finish(ring) != size) return;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int listener = listen_on(argc, argv);
  io_uring ring{};
  check(io_uring_queue_init(8, &ring, 0), "io_uring_queue_init");
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0; close(client))
    serve(ring, client);
}

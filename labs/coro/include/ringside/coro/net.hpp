// TCP, an operation at a time.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <span>
#include <string>

#include "ringside/coro/operation.hpp"

namespace ringside::coro {

// An IPv4 or IPv6 address, and a port.
class Address {
 public:
  // Takes a numeric address alone, since looking a name up would block the thread.
  static Result<Address> parse(const std::string& host, std::uint16_t port);
  static Result<Address> local_of(int socket);
  static Result<Address> peer_of(int socket);

  [[nodiscard]] std::uint16_t port() const { return ntohs(address_.sin6_port); }
  [[nodiscard]] std::string host() const;
  [[nodiscard]] const sockaddr* data() const {
    return reinterpret_cast<const sockaddr*>(&address_);
  }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  Address() = default;
  static Result<Address> ask(int (*query)(int, sockaddr*, socklen_t*), int socket);

  // The larger of the two families' addresses. Both have the family and the port in one place.
  sockaddr_in6 address_{};
  socklen_t size_ = sizeof address_;
};

// A listener with SO_REUSEADDR, SO_REUSEPORT and TCP_NODELAY. Port 0 takes a free one.
Result<Descriptor> listen(const Address& address, int backlog = 4096);

// A connected socket with TCP_NODELAY.
Task<Result<Descriptor>> connect(Address address);

// Gives Result<Descriptor>.
inline auto accept(int listener) {
  return operation<Descriptor>([=](io_uring_sqe* sqe) {
    ::io_uring_prep_accept(sqe, listener, nullptr, nullptr, SOCK_CLOEXEC);
  });
}

// As accept, but it outlasts a client that gave up and a shortage of descriptors or memory.
Task<Result<Descriptor>> accept_retrying(int listener);

// Gives Result<std::size_t>: how many bytes arrived, which is 0 at the end of the stream.
inline auto recv(int socket, std::span<char> into) {
  return operation<std::size_t>([=](io_uring_sqe* sqe) {
    ::io_uring_prep_recv(sqe, socket, into.data(), detail::transfer_size(into.size()), 0);
  });
}

// Gives Result<std::size_t>: how many bytes went, which may be fewer than all. No SIGPIPE.
inline auto send(int socket, std::span<const char> bytes) {
  return operation<std::size_t>([=](io_uring_sqe* sqe) {
    const unsigned size = detail::transfer_size(bytes.size());
    ::io_uring_prep_send(sqe, socket, bytes.data(), size, MSG_NOSIGNAL);
  });
}

// Gives Result<>.
inline auto shutdown(int socket, int how = SHUT_WR) {
  return operation([=](io_uring_sqe* sqe) { ::io_uring_prep_shutdown(sqe, socket, how); });
}

// The awaiter of send_all. It repeats short sends by itself, and so needs no frame of its own.
class [[nodiscard]] SendAll final : Request, detail::Wait {
 public:
  SendAll(int socket, std::span<const char> bytes) : socket_(socket), unsent_(bytes) {}

  [[nodiscard]] bool await_ready() const noexcept { return unsent_.empty(); }
  template <typename Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) {
    frame_ = &task.promise();
    return send_more();
  }
  Result<> await_resume() const {
    if (unsent_.empty()) return {};
    return detail::os_error(error_);
  }

 private:
  bool send_more();
  void complete(int result, std::uint32_t flags) override;
  void cancel() override;

  int socket_;
  int error_ = ECANCELED;
  std::span<const char> unsent_;
  detail::Frame* frame_ = nullptr;
};

// Gives Result<>. After an error, cancellation included, any part of the bytes may have gone.
inline SendAll send_all(int socket, std::span<const char> bytes) { return {socket, bytes}; }

}  // namespace ringside::coro

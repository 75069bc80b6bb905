// Asio with coroutines, on io_uring. That takes two macros, both set by the build:
// ASIO_HAS_IO_URING alone leaves sockets on epoll, and ASIO_DISABLE_EPOLL moves them.
#include <asio/as_tuple.hpp>
#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

#include "base/aligned_bytes.hpp"
#include "servers/server.hpp"
#include "telemetry/meters.hpp"
#include "uring/diagnosis.hpp"

// region: guard
#ifndef ASIO_HAS_IO_URING_AS_DEFAULT
#error "Asio would run its sockets on epoll: define ASIO_HAS_IO_URING and ASIO_DISABLE_EPOLL."
#endif
// endregion: guard

namespace ringside {
namespace {

// Naming the executor, instead of taking the type-erased default, saves an indirect call per step.
using Executor = asio::io_context::executor_type;
using Task = asio::awaitable<void, Executor>;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<asio::ip::tcp, Executor>;

constexpr std::size_t kFirstBufferBytes = 2048;
constexpr std::size_t kLargestBufferBytes = std::size_t{128} * 1024;

// region: echo
// Errors come back as values: a client that hangs up is nothing exceptional.
Task echo(Socket socket) {
  AlignedBytes buffer(kFirstBufferBytes);
  while (true) {
    const auto [read_error, size] =
        co_await socket.async_read_some(asio::buffer(buffer), asio::as_tuple);
    if (read_error) co_return;
    meter::request(size);
    // async_write repeats short sends. Not reading meanwhile is the back-pressure.
    const auto [write_error, sent] =
        co_await asio::async_write(socket, asio::buffer(buffer, size), asio::as_tuple);
    if (write_error) co_return;
    if (size == buffer.size() && size < kLargestBufferBytes) buffer.resize(size * 2);
  }
}
// endregion: echo

void rethrow(const std::exception_ptr& error) {
  if (error) std::rethrow_exception(error);
}

class AsioEcho {
 public:
  explicit AsioEcho(const ServerContext& context) : context_(context) {
    const auto family = context.endpoint.is_ipv6() ? asio::ip::tcp::v6() : asio::ip::tcp::v4();
    acceptor_.assign(family, listen_on(context.endpoint).release());
    context.on_listening(acceptor_.local_endpoint().port());
  }

  void run() {
    spawn(accept_all());
    asio::co_spawn(io_, drain_on_stop(), rethrow);
    io_.run();
  }

 private:
  // Runs a task that the drain waits for.
  void spawn(Task task) {
    ++tasks_;
    asio::co_spawn(io_, std::move(task), [this](const std::exception_ptr& error) {
      rethrow(error);
      if (--tasks_ == 0) io_.stop();
    });
  }

  Task accept_all() {
    while (acceptor_.is_open()) {
      auto [error, socket] = co_await acceptor_.async_accept(asio::as_tuple);
      if (!error) {
        meter::connection();
        spawn(echo(std::move(socket)));
      } else if (is_out_of_resources(error.value())) {
        co_await asio::steady_timer(io_, kAcceptRetryDelay).async_wait();
      }
    }
  }

  Task drain_on_stop() {
    asio::posix::stream_descriptor stop(io_, check(::dup(context_.stop.fd()), "dup"));
    co_await stop.async_wait(asio::posix::stream_descriptor::wait_read);
    acceptor_.close();
    co_await asio::steady_timer(io_, context_.drain_timeout).async_wait();
    io_.stop();
  }

  const ServerContext& context_;
  std::size_t tasks_ = 0;
  // One thread touches this context, so it need take no locks.
  asio::io_context io_{ASIO_CONCURRENCY_HINT_UNSAFE};
  Acceptor acceptor_{io_};
};

}  // namespace

void serve_asio(const ServerContext& context) {
  require_io_uring();
  try {
    AsioEcho(context).run();
  } catch (const std::system_error& error) {
    // Asio's ring is large, and may not fit in locked memory where the probe's did.
    if (error.code().value() != ENOMEM) throw;
    throw UnsupportedHost(diagnose(ENOMEM, {}).message);
  }
}

}  // namespace ringside

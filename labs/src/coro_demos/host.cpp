#include "coro_demos/host.hpp"

#include "uring/diagnosis.hpp"

namespace ringside::coro_demos {

void host(const ServerContext& context, const coro::TcpServer::Handler& handler,
          coro::ServerOptions options) {
  std::vector<coro::Descriptor> listeners;
  listeners.emplace_back(listen_on(context.endpoint).release());
  auto server = coro::TcpServer::adopt(std::move(listeners));
  if (!server) throw std::system_error(server.error(), "create a server");
  options.drain_timeout = context.drain_timeout;
  options.stop_descriptor = context.stop.fd();
  const auto announce = [&] { context.on_listening(server->address().port()); };
  if (const auto served = server->run(handler, options, announce); !served) {
    throw_ring_error(served.error(), "serve");
  }
}

void throw_ring_error(std::error_code error, const char* what) {
  if (error == std::errc::not_enough_memory) throw UnsupportedHost(diagnose(ENOMEM, {}).message);
  require_io_uring();
  throw std::system_error(error, what);
}

std::unique_ptr<coro::Ring> make_ring(const coro::RingOptions& options) {
  auto ring = coro::Ring::create(options);
  if (!ring) throw_ring_error(ring.error(), "create a ring");
  return std::move(*ring);
}

}  // namespace ringside::coro_demos

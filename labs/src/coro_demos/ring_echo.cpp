// The echo server on the library's lower level: a ring, and one operation for each co_await.
#include <array>
#include <ringside/coro.hpp>

#include "coro_demos/host.hpp"
#include "coro_demos/servers.hpp"
#include "telemetry/meters.hpp"

namespace ringside::coro_demos {
namespace {

// region: echo
coro::Task<> echo_on(coro::Descriptor socket) {
  std::array<char, 2048> buffer;
  while (true) {
    const auto size = co_await coro::recv(socket.get(), buffer);
    if (!size || *size == 0) co_return;
    meter::request(*size);
    for (auto unsent = std::span(buffer).first(*size); !unsent.empty();) {
      const auto sent = co_await coro::send(socket.get(), unsent);
      if (!sent) co_return;
      unsent = unsent.subspan(*sent);
    }
  }
}
// endregion: echo

// region: serve
coro::Task<> accept_into(coro::TaskGroup& clients, int listener) {
  while (auto socket = co_await coro::accept_retrying(listener)) {
    meter::connection();
    clients.spawn(echo_on(std::move(*socket)));
  }
}

coro::Task<> serve_and_drain(Fd listener, int stop, Nanos drain) {
  coro::TaskGroup clients;
  co_await coro::when_any(accept_into(clients, listener.get()), coro::readable(stop));
  listener.reset();
  // When the time is up, this cancels every client's task, and waits for them.
  std::ignore = co_await coro::with_timeout(drain, clients.join());
}
// endregion: serve

}  // namespace

void serve_ring_echo(const ServerContext& context) {
  const auto ring = make_ring();
  Fd listener = listen_on(context.endpoint);
  context.on_listening(local_port(listener));
  ring->run(serve_and_drain(std::move(listener), context.stop.fd(), context.drain_timeout));
}

}  // namespace ringside::coro_demos

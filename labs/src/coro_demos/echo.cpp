// The echo server on the library's upper level.
#include "coro_demos/host.hpp"
#include "coro_demos/servers.hpp"
#include "telemetry/meters.hpp"

namespace ringside::coro_demos {
namespace {

// region: echo
coro::Task<> echo(coro::Connection& client) {
  meter::connection();
  while (true) {
    const auto bytes = co_await client.receive();
    if (!bytes || bytes->empty()) co_return;
    meter::request(bytes->size());
    const auto sent = co_await client.send(*bytes);
    if (!sent) co_return;
  }
}
// endregion: echo

}  // namespace

void serve_echo(const ServerContext& context) { host(context, echo); }

void serve_cramped_echo(const ServerContext& context) {
  host(context, echo,
       {.ring = {.sq_entries = 2, .cq_entries = 4},
        .buffers = 2,
        .buffer_bytes = 512,
        .backlog_bytes = 512});
}

}  // namespace ringside::coro_demos

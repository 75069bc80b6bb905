// The servers that are built on the coroutine library.
#pragma once

#include "servers/server.hpp"

namespace ringside::coro_demos {

void serve_ring_echo(const ServerContext& context);
void serve_echo(const ServerContext& context);
// The smallest queues, pool and backlog that work, so that tests reach every shortage at once.
void serve_cramped_echo(const ServerContext& context);
void serve_http(const ServerContext& context);

// No coroutines: the ring echo's twin, for comparison.
void serve_callback_echo(const ServerContext& context);

}  // namespace ringside::coro_demos

#pragma once

#include <ringside/coro/tcp_server.hpp>

#include "servers/server.hpp"

// What the coroutines lab runs. The library itself is in labs/coro.
namespace ringside::coro_demos {

// Runs a TcpServer of one thread, as the context says.
void host(const ServerContext& context, const coro::TcpServer::Handler& handler,
          coro::ServerOptions options = {});

// Throws UnsupportedHost if io_uring is blocked or out of locked memory, and else system_error.
[[noreturn]] void throw_ring_error(std::error_code error, const char* what);

// Ring::create, throwing as above.
std::unique_ptr<coro::Ring> make_ring(const coro::RingOptions& options = {});

}  // namespace ringside::coro_demos

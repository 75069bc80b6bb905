#pragma once

#include "servers/server.hpp"

// One echo service, on each of gRPC's three APIs.
namespace ringside {

// A real handler waits for something, such as a database. This is how ours does.
enum class Wait : std::uint8_t { none, sleep, alarm };
inline constexpr Nanos kHandlerWait = 1ms;

struct Queues {
  unsigned count = 1;
  unsigned threads_each = 1;

  static Queues per_core();
};

// It has no way to wait but to sleep.
void serve_grpc_sync(const ServerContext& context, bool sleeps);
void serve_grpc_queues(const ServerContext& context, Queues shape, Wait wait);
void serve_grpc_callback(const ServerContext& context, Wait wait);

// Stands in for an OpenTelemetry collector: it takes spans over OTLP/gRPC, counts each in its
// meters' `requests`, and throws them away.
void serve_span_counter(const ServerContext& context);

}  // namespace ringside

#pragma once

#include <thread>

#include "servers/server.hpp"
#include "telemetry/service.hpp"

namespace ringside {

// The telemetry of a server outside a run. It goes where the OTEL_* variables say, from threads of
// its own. If they name no endpoint, the server is not instrumented at all.
class ServeTelemetry : NonMovable {
 public:
  // Throws UsageError for a variable that it cannot use.
  explicit ServeTelemetry(const ServerKind& kind);
  // Exports the totals, and waits for that only briefly.
  ~ServeTelemetry();

  // Runs the server on the calling thread.
  void serve(ServerContext context);

 private:
  struct Shared;

  const ServerKind& kind_;
  std::shared_ptr<Shared> shared_;
  std::thread exporter_;
};

// True once a last export was given up on. Its thread still runs, so exit without destructors.
bool abandoned_an_export();

}  // namespace ringside

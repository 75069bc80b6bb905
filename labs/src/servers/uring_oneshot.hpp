#pragma once

#include "servers/server.hpp"

namespace ringside {

enum class Submit : std::uint8_t { after_each_completion, once_per_batch };

// The simplest correct io_uring echo. A connection has one buffer and one request in flight, a
// recv or a send, so ordering and back-pressure need no further thought.
void serve_uring_oneshot(const ServerContext& context, Submit when);

}  // namespace ringside

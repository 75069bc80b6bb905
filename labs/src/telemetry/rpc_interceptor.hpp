#pragma once

#include <grpcpp/support/server_interceptor.h>

#include <memory>

#include "telemetry/service.hpp"

namespace ringside {

// Traces the sampled calls of a gRPC server if there is a `service`, whichever API serves them. It
// also times every call but the echoes, which have an EchoTimer.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> observe_calls(
    ServerMeters& meters, Service* service);

}  // namespace ringside

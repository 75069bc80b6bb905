#pragma once

#include <grpcpp/support/server_interceptor.h>

#include <memory>

#include "telemetry/service.hpp"

namespace ringside {

// Times and counts every call of a gRPC server, whichever API serves it, and traces the sampled
// ones if there is a `service`.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> observe_calls(
    ServerMeters& meters, Service* service);

}  // namespace ringside

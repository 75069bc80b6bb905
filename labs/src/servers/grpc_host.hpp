#pragma once

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "servers/server.hpp"

namespace ringside {

// What the gRPC servers share: the port, reflection, the standard health service and telemetry.
class GrpcHost {
 public:
  // Starts the server, with whatever has been registered with the builder.
  GrpcHost(grpc::ServerBuilder& builder, const ServerContext& context);

  // Says that it listens. Returns once it has been told to stop, and has shut down.
  void serve_and_shut_down();

 private:
  const ServerContext& context_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

// Call it before making a builder, which takes its plugins as it is constructed.
void enable_health_and_reflection();

}  // namespace ringside

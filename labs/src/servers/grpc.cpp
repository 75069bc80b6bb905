// gRPC on the callback API, with reflection and the standard health service.
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "grpc/health/v1/health.pb.h"
#include "ringside/v1/echo.grpc.pb.h"
#include "servers/server.hpp"

namespace ringside {
namespace {

class EchoService final : public v1::Echo::CallbackService {
  // This runs on one of gRPC's own threads, so it must not block.
  grpc::ServerUnaryReactor* Echo(grpc::CallbackServerContext* call, const v1::EchoRequest* request,
                                 v1::EchoResponse* response) override {
    response->set_payload(request->payload());
    grpc::ServerUnaryReactor* reactor = call->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
};

}  // namespace

void serve_grpc(const ServerContext& context) {
  // gRPC only logs why it could not listen. Trying first gives the reason.
  listen_on(context.endpoint);

  grpc::EnableDefaultHealthCheckService(true);
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  EchoService service;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(context.endpoint.to_string(), grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&service);
  const auto server = builder.BuildAndStart();
  if (!server) throw std::runtime_error("gRPC could not listen on " + context.endpoint.to_string());
  server->GetHealthCheckService()->SetServingStatus(v1::Echo::service_full_name(), true);
  context.on_listening(static_cast<std::uint16_t>(port));

  context.stop.wait();
  server->GetHealthCheckService()->Shutdown();
  server->Shutdown(std::chrono::system_clock::now() + context.drain_timeout);
}

}  // namespace ringside

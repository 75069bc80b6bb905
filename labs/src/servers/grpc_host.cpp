#include "servers/grpc_host.hpp"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>

#include "grpc/health/v1/health.pb.h"
#include "telemetry/rpc_interceptor.hpp"

namespace ringside {

void enable_health_and_reflection() {
  grpc::EnableDefaultHealthCheckService(true);
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
}

GrpcHost::GrpcHost(grpc::ServerBuilder& builder, const ServerContext& context) : context_(context) {
  // gRPC only logs why it could not listen. Trying first gives the reason.
  listen_on(context.endpoint);
  const std::string address = context.endpoint.to_string();
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port_);
  if (context.meters != nullptr) {
    std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> observers;
    observers.push_back(observe_calls(*context.meters, context.telemetry));
    builder.experimental().SetInterceptorCreators(std::move(observers));
  }
  server_ = builder.BuildAndStart();
  if (!server_) throw std::runtime_error("gRPC could not listen on " + address);
  server_->GetHealthCheckService()->SetServingStatus("ringside.v1.Echo", true);
}

void GrpcHost::serve_and_shut_down() {
  context_.on_listening(static_cast<std::uint16_t>(port_));
  context_.stop.wait();
  server_->GetHealthCheckService()->Shutdown();
  // Calls under way have until the deadline. With none, one idle stream would hold this for ever.
  server_->Shutdown(std::chrono::system_clock::now() + context_.drain_timeout);
}

}  // namespace ringside

// The synchronous API: each call under way has a thread from gRPC's pool.
#include <thread>

#include "ringside/v1/echo.grpc.pb.h"
#include "servers/grpc.hpp"
#include "servers/grpc_host.hpp"
#include "telemetry/echo_timer.hpp"

namespace ringside {
namespace {

class SyncEcho final : public v1::Echo::Service {
 public:
  SyncEcho(bool sleeps, ServerMeters* meters) : sleeps_(sleeps), meters_(meters) {}

  // region: handler
  // The thread is this call's alone, so it may block.
  grpc::Status Echo(grpc::ServerContext* /*call*/, const v1::EchoRequest* request,
                    v1::EchoResponse* response) override {
    const EchoTimer timer(meters_);
    response->set_payload(request->payload());
    if (sleeps_) std::this_thread::sleep_for(kHandlerWait);
    timer.stop();
    return grpc::Status::OK;
  }
  // endregion: handler

 private:
  bool sleeps_;
  ServerMeters* meters_;
};

}  // namespace

void serve_grpc_sync(const ServerContext& context, bool sleeps) {
  enable_health_and_reflection();
  SyncEcho service(sleeps, context.meters);
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  GrpcHost(builder, context).serve_and_shut_down();
}

}  // namespace ringside

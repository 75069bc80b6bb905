// The callback API: gRPC owns the threads, and calls us on them.
#include <grpcpp/alarm.h>

#include <thread>

#include "ringside/v1/echo.grpc.pb.h"
#include "servers/grpc.hpp"
#include "servers/grpc_host.hpp"
#include "telemetry/echo_timer.hpp"

namespace ringside {
namespace {

// region: alarm
// Starts the wait and returns. The answer goes out later, from another thread.
class WaitingCall final : public grpc::ServerUnaryReactor {
 public:
  explicit WaitingCall(EchoTimer timer) {
    const auto due = std::chrono::system_clock::now() + kHandlerWait;
    alarm_.Set(due, [this, timer](bool /*expired*/) {
      timer.stop();
      Finish(grpc::Status::OK);
    });
  }
  void OnDone() override { delete this; }  // Always the last callback.

 private:
  grpc::Alarm alarm_;
};
// endregion: alarm

class CallbackEcho final : public v1::Echo::CallbackService {
 public:
  CallbackEcho(Wait wait, ServerMeters* meters) : wait_(wait), meters_(meters) {}

  // region: handler
  // This runs on one of gRPC's own threads, so it must not block.
  grpc::ServerUnaryReactor* Echo(grpc::CallbackServerContext* call, const v1::EchoRequest* request,
                                 v1::EchoResponse* response) override {
    const EchoTimer timer(meters_);
    response->set_payload(request->payload());
    if (wait_ == Wait::alarm) return new WaitingCall(timer);
    if (wait_ == Wait::sleep) std::this_thread::sleep_for(kHandlerWait);  // The mistake.
    timer.stop();
    grpc::ServerUnaryReactor* reactor = call->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
  // endregion: handler

 private:
  Wait wait_;
  ServerMeters* meters_;
};

}  // namespace

void serve_grpc_callback(const ServerContext& context, Wait wait) {
  enable_health_and_reflection();
  CallbackEcho service(wait, context.meters);
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  GrpcHost(builder, context).serve_and_shut_down();
}

}  // namespace ringside

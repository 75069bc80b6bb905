#include <opentelemetry/proto/collector/trace/v1/trace_service.grpc.pb.h>

#include "servers/grpc.hpp"
#include "servers/grpc_host.hpp"
#include "telemetry/meters.hpp"

namespace ringside {
namespace {

namespace otlp = opentelemetry::proto::collector::trace::v1;

class SpanCounter final : public otlp::TraceService::CallbackService {
 public:
  explicit SpanCounter(Counter& spans) : spans_(spans) {}

  grpc::ServerUnaryReactor* Export(grpc::CallbackServerContext* call,
                                   const otlp::ExportTraceServiceRequest* request,
                                   otlp::ExportTraceServiceResponse* /*response*/) override {
    for (const auto& resource : request->resource_spans()) {
      for (const auto& scope : resource.scope_spans()) spans_ += scope.spans_size();
    }
    grpc::ServerUnaryReactor* reactor = call->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }

 private:
  Counter& spans_;
};

}  // namespace

void serve_span_counter(const ServerContext& context) {
  enable_health_and_reflection();
  SpanCounter service(context.meters->requests);
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  GrpcHost(builder, context).serve_and_shut_down();
}

}  // namespace ringside

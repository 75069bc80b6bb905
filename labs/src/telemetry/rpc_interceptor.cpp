#include "telemetry/rpc_interceptor.hpp"

#include <fmt/format.h>
#include <grpcpp/server_context.h>

#include <optional>

namespace ringside {
namespace {

using grpc::experimental::InterceptorBatchMethods;
using Hook = grpc::experimental::InterceptionHookPoints;

constexpr std::size_t kEcho = 0;

std::size_t method_index(const char* path) {
  const std::string_view name = path != nullptr && *path == '/' ? path + 1 : "";
  return std::find(kRpcMethods.begin(), kRpcMethods.end() - 1, name) - kRpcMethods.begin();
}

std::string_view traceparent_of(const grpc::ServerContextBase& call) {
  const auto& metadata = call.client_metadata();
  const auto header = metadata.find("traceparent");
  if (header == metadata.end()) return {};
  return {header->second.data(), header->second.size()};
}

// A call is watched from when gRPC hands it to the application until its status is handed back. Its
// wait in the socket and in gRPC's own queues comes before that, and only the client sees it.
class CallObserver final : public grpc::experimental::Interceptor, NonMovable {
 public:
  // With no `service` the call is not traced.
  CallObserver(ServerMeters& meters, Service* service, std::size_t method,
               std::string_view traceparent)
      : meters_(meters), service_(service), method_(method), traceparent_(traceparent) {}

  ~CallObserver() override { finish(grpc::CANCELLED); }

  void Intercept(InterceptorBatchMethods* batch) override {
    if (service_ != nullptr) start_spans(*batch);
    if (batch->QueryInterceptionHookPoint(Hook::PRE_SEND_STATUS))
      finish(batch->GetSendStatus().error_code());
    batch->Proceed();
  }

 private:
  // Not in the constructor, which also runs for posted calls that a shutdown hands back unused.
  void start_spans(InterceptorBatchMethods& batch) {
    if (batch.QueryInterceptionHookPoint(Hook::POST_RECV_INITIAL_METADATA))
      span_ = service_->sample_call(kRpcMethods[method_], began_, traceparent_);
    if (span_ && !handler_ && batch.QueryInterceptionHookPoint(Hook::POST_RECV_MESSAGE))
      handler_ = service_->start_child("handler", Clock::now(), *span_);
  }

  void finish(grpc::StatusCode code) {
    if (std::exchange(finished_, true)) return;
    const Clock::time_point now = Clock::now();
    const std::size_t status = code < std::ssize(kRpcStatuses) ? code : grpc::UNKNOWN;
    if (method_ != kEcho) meters_.calls[method_][status].record(now - began_);
    if (service_ == nullptr || !span_) return;
    const bool ok = code == grpc::OK;
    const Attributes attributes = rpc_attributes(kRpcMethods[method_], kRpcStatuses[status]);
    if (service_->has_logs()) {
      service_->log(ok ? Severity::info : Severity::warning,
                    fmt::format("Served {} with {} in {:.1f} µs", kRpcMethods[method_],
                                kRpcStatuses[status], to_micros(now - began_)),
                    &*span_, attributes);
    }
    if (handler_) handler_->end(now, ok);
    span_->end(now, ok, attributes);
  }

  ServerMeters& meters_;
  Service* service_;
  std::size_t method_;
  std::string_view traceparent_;  // In the call's own metadata.
  Clock::time_point began_ = Clock::now();
  bool finished_ = false;
  std::optional<Span> span_;
  std::optional<Span> handler_;
};

class Observers final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  Observers(ServerMeters& meters, Service* service) : meters_(meters), service_(service) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(
      grpc::experimental::ServerRpcInfo* call) override {
    const std::size_t method = method_index(call->method());
    const std::string_view traceparent =
        service_ != nullptr ? traceparent_of(*call->server_context()) : "";
    const bool traced = service_ != nullptr && service_->may_sample(traceparent);
    // With no interceptor, gRPC takes its short path.
    if (method == kEcho && !traced) return nullptr;
    return new CallObserver(meters_, traced ? service_ : nullptr, method, traceparent);
  }

 private:
  ServerMeters& meters_;
  Service* service_;
};

}  // namespace

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> observe_calls(
    ServerMeters& meters, Service* service) {
  return std::make_unique<Observers>(meters, service);
}

}  // namespace ringside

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
class CallObserver final : public grpc::experimental::Interceptor, Pinned {
 public:
  CallObserver(ServerMeters& meters, Service* service, std::size_t method, Clock::time_point began,
               std::optional<Span> span)
      : meters_(meters),
        service_(service),
        method_(method),
        began_(began),
        span_(std::move(span)) {}

  ~CallObserver() override { finish(grpc::CANCELLED); }

  void Intercept(InterceptorBatchMethods* batch) override {
    if (span_ && !handler_ && batch->QueryInterceptionHookPoint(Hook::POST_RECV_MESSAGE))
      handler_ = service_->start_child("handler", Clock::now(), *span_);
    if (batch->QueryInterceptionHookPoint(Hook::PRE_SEND_STATUS))
      finish(batch->GetSendStatus().error_code());
    batch->Proceed();
  }

 private:
  void finish(grpc::StatusCode code) {
    if (std::exchange(finished_, true)) return;
    const Clock::time_point now = Clock::now();
    const std::size_t status = code < std::ssize(kRpcStatuses) ? code : grpc::UNKNOWN;
    if (method_ != kEcho) meters_.calls[method_][status].record(now - began_);
    if (!span_) return;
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
  Clock::time_point began_;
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
    const Clock::time_point now = Clock::now();
    std::optional<Span> span;
    if (service_ != nullptr)
      span =
          service_->sample_call(kRpcMethods[method], now, traceparent_of(*call->server_context()));
    // With no interceptor, gRPC takes its short path.
    if (method == kEcho && !span) return nullptr;
    return new CallObserver(meters_, service_, method, now, std::move(span));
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

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/non_movable.hpp"
#include "base/socket.hpp"
#include "telemetry/metrics.hpp"

// A facade over OpenTelemetry's SDK, which keeps the SDK's headers out of the servers.
namespace ringside {

enum class Signal : std::uint8_t { metrics, traces, logs };
enum class SpanKind : std::uint8_t { internal, client };
enum class Severity : std::uint8_t { info, warning, error };

// A batch goes out on a thread of its own. Without one, whoever ends a span waits for its export.
enum class Export : std::uint8_t { batched, at_once };

struct Identity {
  std::string service;
  std::string run_id;  // Empty outside a run.
  std::string container;

  [[nodiscard]] Identity named(std::string_view other) const {
    return {std::string(other), run_id, container};
  }
};

struct Sampling {
  double ratio = 0;            // Of the calls that bring no trace with them.
  bool follows_parent = true;  // Otherwise the ratio applies to those that do, too.
};

// An OpenTelemetry span that has been started.
class Span {
 public:
  Span(Span&&) noexcept;
  Span& operator=(Span&&) noexcept;
  ~Span();

  [[nodiscard]] std::string traceparent() const;  // The W3C header.
  void end(Clock::time_point when, bool ok, const Attributes& attributes = {});

 private:
  friend class Service;
  struct State;
  explicit Span(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

struct Exporters;

// The metrics, spans and logs of one `service.name`. A signal that has no exporter is dropped.
class Service : NonMovable {
 public:
  // Takes one serialized OTLP request.
  using Sink = std::function<void(Signal, std::string_view request)>;

  static std::unique_ptr<Service> into(Sink sink, const Identity& identity, Export when);
  // Traces every call, over OTLP/gRPC.
  static std::unique_ptr<Service> tracing_to(const Endpoint& collector, const Identity& identity,
                                             Export when);
  // As the OTEL_* variables say, or null if they name no endpoint. Throws UsageError.
  static std::unique_ptr<Service> from_environment(std::string_view name);

  Service(Exporters exporters, const Identity& identity, Export when, Sampling sampling);
  // Exports what is still waiting in a batch.
  ~Service();

  Span start_trace(std::string_view name, SpanKind kind, Clock::time_point when);
  // Whether a call with this header may be sampled. A malformed one counts as none, and a call that
  // has none costs one random number.
  [[nodiscard]] bool may_sample(std::string_view traceparent) const;
  // The server's span for such a call, unless the sampler turns it down after all.
  std::optional<Span> sample_call(std::string_view name, Clock::time_point when,
                                  std::string_view traceparent);
  Span start_child(std::string_view name, Clock::time_point when, const Span& parent);

  [[nodiscard]] bool has_logs() const;
  void log(Severity severity, std::string_view text, const Span* within,
           const Attributes& attributes = {});

  // Exports on the calling thread.
  void export_metrics(std::span<const Metric> metrics);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// OTEL_METRIC_EXPORT_INTERVAL, or its standard default. Throws UsageError.
Nanos metric_interval_from_environment();

}  // namespace ringside

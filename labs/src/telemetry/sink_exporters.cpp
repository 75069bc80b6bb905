// Exporters that serialize OTLP and hand the bytes on, for a run, which has no network.
#include <opentelemetry/exporters/otlp/otlp_log_recordable.h>
#include <opentelemetry/exporters/otlp/otlp_metric_utils.h>
#include <opentelemetry/exporters/otlp/otlp_recordable.h>
#include <opentelemetry/exporters/otlp/otlp_recordable_utils.h>
#include <opentelemetry/proto/collector/logs/v1/logs_service.pb.h>
#include <opentelemetry/proto/collector/metrics/v1/metrics_service.pb.h>
#include <opentelemetry/proto/collector/trace/v1/trace_service.pb.h>

#include "telemetry/exporters.hpp"
#include "telemetry/service.hpp"

namespace ringside {
namespace {

namespace otlp = otel::exporter::otlp;
namespace collector = otel::proto::collector;
using otel::sdk::common::ExportResult;

template <typename Base>
class SinkExporter : public Base {
 public:
  explicit SinkExporter(Service::Sink sink) : sink_(std::move(sink)) {}

  bool ForceFlush(std::chrono::microseconds /*timeout*/) noexcept override { return true; }
  bool Shutdown(std::chrono::microseconds /*timeout*/) noexcept override { return true; }

 protected:
  ExportResult forward(Signal signal, const google::protobuf::Message& request) {
    sink_(signal, request.SerializeAsString());
    return ExportResult::kSuccess;
  }

 private:
  Service::Sink sink_;
};

// Spans and logs are exported in the same way.
template <Signal kSignal, typename Base, typename Record, typename OtlpRecord, typename Request>
class RecordExporter final : public SinkExporter<Base> {
 public:
  using SinkExporter<Base>::SinkExporter;

  std::unique_ptr<Record> MakeRecordable() noexcept override {
    return std::make_unique<OtlpRecord>();
  }
  ExportResult Export(const otel::nostd::span<std::unique_ptr<Record>>& records) noexcept override {
    Request request;
    otlp::OtlpRecordableUtils::PopulateRequest(records, &request);
    return this->forward(kSignal, request);
  }
};

using SpanExporter =
    RecordExporter<Signal::traces, otel::sdk::trace::SpanExporter, otel::sdk::trace::Recordable,
                   otlp::OtlpRecordable, collector::trace::v1::ExportTraceServiceRequest>;
using LogExporter =
    RecordExporter<Signal::logs, otel::sdk::logs::LogRecordExporter, otel::sdk::logs::Recordable,
                   otlp::OtlpLogRecordable, collector::logs::v1::ExportLogsServiceRequest>;

class MetricExporter final : public SinkExporter<otel::sdk::metrics::PushMetricExporter> {
 public:
  using SinkExporter::SinkExporter;

  ExportResult Export(const otel::sdk::metrics::ResourceMetrics& metrics) noexcept override {
    collector::metrics::v1::ExportMetricsServiceRequest request;
    otlp::OtlpMetricUtils::PopulateRequest(metrics, &request);
    return forward(Signal::metrics, request);
  }
  [[nodiscard]] otel::sdk::metrics::AggregationTemporality GetAggregationTemporality(
      otel::sdk::metrics::InstrumentType /*type*/) const noexcept override {
    return otel::sdk::metrics::AggregationTemporality::kCumulative;
  }
};

}  // namespace

std::unique_ptr<Service> Service::into(Sink sink, const Identity& identity, Export when) {
  Exporters exporters{.spans = std::make_unique<SpanExporter>(sink)};
  // Only a run's servers batch, and the run itself reports their metrics and logs for them.
  if (when == Export::at_once) {
    exporters.logs = std::make_unique<LogExporter>(sink);
    exporters.metrics = std::make_unique<MetricExporter>(std::move(sink));
  }
  return std::make_unique<Service>(std::move(exporters), identity, when, Sampling{});
}

}  // namespace ringside

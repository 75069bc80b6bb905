#pragma once

#include <opentelemetry/sdk/logs/exporter.h>
#include <opentelemetry/sdk/metrics/push_metric_exporter.h>
#include <opentelemetry/sdk/trace/exporter.h>

#include <memory>

namespace ringside {

namespace otel = opentelemetry;

// A service's exporter for each signal. Any of them may be null.
struct Exporters {
  std::unique_ptr<otel::sdk::metrics::PushMetricExporter> metrics;
  std::unique_ptr<otel::sdk::trace::SpanExporter> spans;
  std::unique_ptr<otel::sdk::logs::LogRecordExporter> logs;
};

}  // namespace ringside

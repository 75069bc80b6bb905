#include "telemetry/service.hpp"

#include <opentelemetry/sdk/common/global_log_handler.h>
#include <opentelemetry/sdk/logs/batch_log_record_processor_factory.h>
#include <opentelemetry/sdk/logs/batch_log_record_processor_options.h>
#include <opentelemetry/sdk/logs/logger_provider.h>
#include <opentelemetry/sdk/logs/simple_log_record_processor_factory.h>
#include <opentelemetry/sdk/metrics/export/metric_producer.h>
#include <opentelemetry/sdk/resource/resource_detector.h>
#include <opentelemetry/sdk/trace/batch_span_processor_factory.h>
#include <opentelemetry/sdk/trace/batch_span_processor_options.h>
#include <opentelemetry/sdk/trace/samplers/always_on.h>
#include <opentelemetry/sdk/trace/samplers/parent.h>
#include <opentelemetry/sdk/trace/samplers/trace_id_ratio.h>
#include <opentelemetry/sdk/trace/simple_processor_factory.h>
#include <opentelemetry/sdk/trace/tracer_provider.h>
#include <opentelemetry/trace/propagation/http_trace_context.h>

#include <random>

#include "telemetry/exporters.hpp"

namespace ringside {
namespace {

namespace sdk = otel::sdk;
using SystemClock = std::chrono::system_clock;

constexpr const char* kScope = "ringside";
// A run is over in seconds, and its live dashboard should not wait for the SDK's five.
constexpr std::chrono::milliseconds kBatchDelayInRun = 1s;

otel::nostd::string_view view(std::string_view text) { return {text.data(), text.size()}; }

class Traceparent final : public otel::context::propagation::TextMapCarrier {
 public:
  std::string value;

  [[nodiscard]] otel::nostd::string_view Get(otel::nostd::string_view key) const noexcept override {
    return key == otel::trace::propagation::kTraceParent ? view(value) : "";
  }
  void Set(otel::nostd::string_view key, otel::nostd::string_view text) noexcept override {
    if (key == otel::trace::propagation::kTraceParent) value = std::string(text);
  }
};

std::optional<otel::trace::SpanContext> parse(std::string_view traceparent) {
  if (traceparent.empty()) return std::nullopt;
  Traceparent header;
  header.value = traceparent;
  otel::context::Context none;
  const auto extracted = otel::trace::propagation::HttpTraceContext().Extract(header, none);
  const otel::trace::SpanContext parent = otel::trace::GetSpan(extracted)->GetContext();
  return parent.IsValid() ? std::optional(parent) : std::nullopt;
}

bool by_chance(double ratio) {
  if (ratio == 0) return false;
  thread_local std::minstd_rand random(std::random_device{}());
  return std::bernoulli_distribution(ratio)(random);
}

sdk::resource::Resource resource_of(const Identity& identity) {
  sdk::resource::ResourceAttributes attributes{{"service.namespace", "ringside"},
                                               {"service.name", identity.service},
                                               {"service.version", RINGSIDE_VERSION}};
  if (!identity.container.empty()) attributes.SetAttribute("container.name", identity.container);
  if (identity.run_id.empty()) {
    // Outside a run, OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES have the last word.
    return sdk::resource::Resource::Create(attributes)
        .Merge(sdk::resource::OTELResourceDetector().Detect());
  }
  // Prometheus, Tempo and Loki all index this one, and no attribute of our own.
  attributes.SetAttribute("service.instance.id", identity.run_id);
  return sdk::resource::Resource::Create(attributes);
}

// A call without a parent has been chosen by chance before it gets here.
std::unique_ptr<sdk::trace::Sampler> sampler_for(Sampling sampling) {
  const auto always = std::make_shared<sdk::trace::AlwaysOnSampler>();
  if (sampling.follows_parent) return std::make_unique<sdk::trace::ParentBasedSampler>(always);
  const auto by_ratio = std::make_shared<sdk::trace::TraceIdRatioBasedSampler>(sampling.ratio);
  return std::make_unique<sdk::trace::ParentBasedSampler>(always, by_ratio, by_ratio);
}

std::unique_ptr<sdk::trace::SpanProcessor> span_processor(
    std::unique_ptr<sdk::trace::SpanExporter> exporter, Export when, bool in_run) {
  sdk::trace::BatchSpanProcessorOptions options;
  if (in_run) options.schedule_delay_millis = kBatchDelayInRun;
  using sdk::trace::BatchSpanProcessorFactory;
  using sdk::trace::SimpleSpanProcessorFactory;
  // region: processors
  if (when == Export::batched) {
    // Ending a span queues it. A full queue drops it.
    return BatchSpanProcessorFactory::Create(std::move(exporter), options);
  }
  // Ending a span takes a lock, exports, and waits for the answer.
  return SimpleSpanProcessorFactory::Create(std::move(exporter));
  // endregion: processors
}

std::unique_ptr<sdk::logs::LogRecordProcessor> log_processor(
    std::unique_ptr<sdk::logs::LogRecordExporter> exporter, Export when) {
  if (when == Export::at_once)
    return sdk::logs::SimpleLogRecordProcessorFactory::Create(std::move(exporter));
  return sdk::logs::BatchLogRecordProcessorFactory::Create(std::move(exporter), {});
}

otel::trace::StartSpanOptions starting(Clock::time_point when) {
  otel::trace::StartSpanOptions options;
  options.start_steady_time = when;
  options.start_system_time = SystemClock::now() - (Clock::now() - when);
  return options;
}

sdk::metrics::PointType point_of(const Metric& metric, const Metric::Point& point,
                                 SystemClock::time_point now) {
  if (metric.kind == Metric::Kind::counter) {
    sdk::metrics::SumPointData sum;
    sum.value_ = std::get<double>(point.value);
    return sum;
  }
  if (metric.kind == Metric::Kind::gauge) {
    sdk::metrics::LastValuePointData last;
    last.value_ = std::get<double>(point.value);
    last.is_lastvalue_valid_ = true;
    last.sample_ts_ = now;
    return last;
  }
  const auto& distribution = std::get<Distribution>(point.value);
  sdk::metrics::HistogramPointData histogram(distribution.bounds);
  histogram.counts_ = distribution.counts;
  histogram.count_ = distribution.count();
  histogram.sum_ = distribution.sum;
  histogram.record_min_max_ = false;
  return histogram;
}

sdk::metrics::MetricData data_of(const Metric& metric, SystemClock::time_point began,
                                 SystemClock::time_point now) {
  using sdk::metrics::InstrumentType;
  constexpr std::array kTypes{InstrumentType::kCounter, InstrumentType::kGauge,
                              InstrumentType::kHistogram};
  sdk::metrics::MetricData data{
      .instrument_descriptor = {std::string(metric.name), "", std::string(metric.unit),
                                kTypes.at(static_cast<std::size_t>(metric.kind)),
                                sdk::metrics::InstrumentValueType::kDouble},
      .aggregation_temporality = sdk::metrics::AggregationTemporality::kCumulative,
      .start_ts = began,
      .end_ts = now};
  for (const Metric::Point& point : metric.points) {
    sdk::metrics::PointAttributes attributes;
    for (const auto& [key, value] : point.attributes)
      attributes.SetAttribute(view(key), view(value));
    data.point_data_attr_.push_back({attributes, point_of(metric, point, now)});
  }
  return data;
}

}  // namespace

struct Span::State {
  otel::nostd::shared_ptr<otel::trace::Span> span;
};

Span::Span(std::unique_ptr<State> state) : state_(std::move(state)) {}
Span::Span(Span&&) noexcept = default;
Span& Span::operator=(Span&&) noexcept = default;
Span::~Span() = default;

std::string Span::traceparent() const {
  Traceparent header;
  otel::context::Context context;
  otel::trace::propagation::HttpTraceContext().Inject(header,
                                                      otel::trace::SetSpan(context, state_->span));
  return header.value;
}

void Span::end(Clock::time_point when, bool ok, const Attributes& attributes) {
  for (const auto& [key, value] : attributes) state_->span->SetAttribute(view(key), view(value));
  if (!ok) state_->span->SetStatus(otel::trace::StatusCode::kError);
  state_->span->End({.end_steady_time = when});
}

struct Service::State {
  sdk::resource::Resource resource;
  Sampling sampling;
  SystemClock::time_point began = SystemClock::now();
  SystemClock::time_point last_export;
  std::unique_ptr<sdk::instrumentationscope::InstrumentationScope> scope =
      sdk::instrumentationscope::InstrumentationScope::Create(kScope);
  std::unique_ptr<sdk::metrics::PushMetricExporter> metrics;
  std::unique_ptr<sdk::trace::TracerProvider> tracers;
  otel::nostd::shared_ptr<otel::trace::Tracer> tracer;
  std::unique_ptr<sdk::logs::LoggerProvider> loggers;
  otel::nostd::shared_ptr<otel::logs::Logger> logger;
};

Service::Service(Exporters exporters, const Identity& identity, Export when, Sampling sampling)
    : state_(std::make_unique<State>(resource_of(identity))) {
  const bool in_run = !identity.run_id.empty();
  // The SDK warns of each span that a full queue drops, by a write on the request's own thread.
  using sdk::common::internal_log::LogLevel;
  sdk::common::internal_log::GlobalLogHandler::SetLogLevel(in_run ? LogLevel::None
                                                                  : LogLevel::Error);
  state_->metrics = std::move(exporters.metrics);
  std::vector<std::unique_ptr<sdk::trace::SpanProcessor>> processors;
  if (exporters.spans) {
    processors.push_back(span_processor(std::move(exporters.spans), when, in_run));
    state_->sampling = sampling;
  }
  state_->tracers = std::make_unique<sdk::trace::TracerProvider>(
      std::move(processors), state_->resource, sampler_for(sampling));
  state_->tracer = state_->tracers->GetTracer(kScope);
  if (exporters.logs) {
    state_->loggers = std::make_unique<sdk::logs::LoggerProvider>(
        log_processor(std::move(exporters.logs), when), state_->resource);
    state_->logger = state_->loggers->GetLogger(kScope, kScope);
  }
}

Service::~Service() = default;

Span Service::start_trace(std::string_view name, SpanKind kind, Clock::time_point when) {
  otel::trace::StartSpanOptions options = starting(when);
  options.kind =
      kind == SpanKind::client ? otel::trace::SpanKind::kClient : otel::trace::SpanKind::kInternal;
  return Span(std::make_unique<Span::State>(state_->tracer->StartSpan(view(name), options)));
}

bool Service::may_sample(std::string_view traceparent) const {
  const std::optional<otel::trace::SpanContext> parent = parse(traceparent);
  if (!parent) return by_chance(state_->sampling.ratio);
  return parent->IsSampled() || !state_->sampling.follows_parent;
}

std::optional<Span> Service::sample_call(std::string_view name, Clock::time_point when,
                                         std::string_view traceparent) {
  otel::trace::StartSpanOptions options = starting(when);
  options.kind = otel::trace::SpanKind::kServer;
  if (const auto parent = parse(traceparent)) options.parent = *parent;
  auto span = state_->tracer->StartSpan(view(name), options);
  if (!span->GetContext().IsSampled()) return std::nullopt;
  return Span(std::make_unique<Span::State>(std::move(span)));
}

Span Service::start_child(std::string_view name, Clock::time_point when, const Span& parent) {
  otel::trace::StartSpanOptions options = starting(when);
  options.parent = parent.state_->span->GetContext();
  return Span(std::make_unique<Span::State>(state_->tracer->StartSpan(view(name), options)));
}

bool Service::has_logs() const { return state_->loggers != nullptr; }

void Service::log(Severity severity, std::string_view text, const Span* within,
                  const Attributes& attributes) {
  constexpr std::array kSeverities{otel::logs::Severity::kInfo, otel::logs::Severity::kWarn,
                                   otel::logs::Severity::kError};
  if (!has_logs()) return;
  auto record = state_->logger->CreateLogRecord();
  record->SetTimestamp(SystemClock::now());
  record->SetSeverity(kSeverities.at(static_cast<std::size_t>(severity)));
  record->SetBody(view(text));
  for (const auto& [key, value] : attributes) record->SetAttribute(view(key), view(value));
  if (within != nullptr) {
    const otel::trace::SpanContext context = within->state_->span->GetContext();
    record->SetTraceId(context.trace_id());
    record->SetSpanId(context.span_id());
    record->SetTraceFlags(context.trace_flags());
  }
  state_->logger->EmitLogRecord(std::move(record));
}

void Service::export_metrics(std::span<const Metric> metrics) {
  if (!state_->metrics) return;
  // Prometheus keeps milliseconds, and refuses a second value for the same one.
  const auto now = state_->last_export = std::max(SystemClock::now(), state_->last_export + 1ms);
  sdk::metrics::ScopeMetrics scoped;
  scoped.scope_ = state_->scope.get();
  for (const Metric& metric : metrics) {
    if (!metric.points.empty()) scoped.metric_data_.push_back(data_of(metric, state_->began, now));
  }
  if (scoped.metric_data_.empty()) return;
  state_->metrics->Export({&state_->resource, std::vector{std::move(scoped)}});
}

}  // namespace ringside

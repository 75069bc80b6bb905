#include "measure/load_telemetry.hpp"

#include <fmt/format.h>

namespace ringside {
namespace {

constexpr Nanos kReportInterval = 1s;
constexpr int kMaxReports = 100;
constexpr Nanos kTraceInterval = 600ms;
constexpr int kMaxTracesPerRow = 50;

}  // namespace

LoadTelemetry::LoadTelemetry(RunTelemetry& run, Nanos planned)
    : run_(run),
      generator_(
          Service::into(run.outbox().sink(), run.identity().named("generator"), Export::at_once)),
      report_interval_(std::max(kReportInterval, planned / kMaxReports)),
      trace_interval_(std::max(kTraceInterval, planned / kMaxTracesPerRow)) {}

void LoadTelemetry::add_row(const std::string& name, Protocol protocol, ServerProcess& server,
                            bool traced) {
  rows_.push_back({.name = name,
                   .protocol = protocol,
                   .server = &server,
                   .traced = traced,
                   .service = Service::into(run_.outbox().sink(), run_.identity().named(name),
                                            Export::at_once)});
}

void LoadTelemetry::begin_phase(std::string_view phase) {
  if (std::exchange(phase_, phase) == phase) return;
  for (Row& row : rows_) row.phases.try_emplace(phase);
  report();
  run_.outbox().flush();
}

void LoadTelemetry::before_slice(std::size_t index, SlicePlan& plan) {
  const Row& row = rows_[index];
  if (!row.traced || phase_ != "measure" || Clock::now() < row.next_trace) return;
  // Chosen by count: the call that follows a set time tends to be the first of a burst.
  plan.trace = {.after_calls = random_() % std::max<std::uint64_t>(row.last_requests, 1),
                .on_begin =
                    [this](Clock::time_point began) {
                      call_ = {generator_->start_trace(kRpcMethods[0], SpanKind::client, began),
                               began};
                      return call_->span.traceparent();
                    },
                .on_answer =
                    [this](Clock::time_point answered, bool intact) {
                      if (!call_) return;
                      call_->answered = answered;
                      call_->intact = intact;
                    }};
}

void LoadTelemetry::after_slice(std::size_t index, const LoadTally& load,
                                const Histogram& latencies) {
  Row& row = rows_[index];
  Phase& phase = row.phases.at(phase_);
  phase.load += load;
  latencies.for_each([&](Nanos latency, auto times) { phase.latencies.record(latency, times); });
  row.last_requests = load.requests;
  if (auto call = std::exchange(call_, std::nullopt)) {
    report_call(row, *call);
    row.next_trace = Clock::now() + trace_interval_;
  }
  if (Clock::now() < next_report_) return;
  report();
  run_.outbox().flush();
}

void LoadTelemetry::finish() {
  report();
  for (const Row& row : rows_) run_.outbox().count_dropped(row.server->dropped_span_batches());
}

void LoadTelemetry::report_call(const Row& row, TracedCall& call) {
  const Clock::time_point ended = call.answered.value_or(Clock::now());
  const char* failure = call.answered ? "UNKNOWN" : "DEADLINE_EXCEEDED";
  const char* status = call.intact ? "OK" : failure;
  Attributes attributes = rpc_attributes(kRpcMethods[0], status);
  attributes.emplace_back(kRowAttribute, row.name);
  generator_->log(call.intact ? Severity::info : Severity::warning,
                  fmt::format("A call to {} ended with {} after {:.1f} µs", row.name, status,
                              to_micros(ended - call.began)),
                  &call.span, attributes);
  call.span.end(ended, call.intact, attributes);
}

void LoadTelemetry::report() {
  next_report_ = Clock::now() + report_interval_;
  Metric durations{Metric::Kind::histogram, "ringside.client.request.duration", "s", {}};
  Metric errors{Metric::Kind::counter, "ringside.client.errors", "{request}", {}};
  // Rows take turns, so a row's rate is its requests over this, and not over the clock.
  Metric load_time{Metric::Kind::counter, "ringside.client.load.time", "s", {}};
  for (const Row& row : rows_) {
    for (const auto& [name, phase] : row.phases) {
      const Attributes attributes{{kRowAttribute, row.name}, {"ringside.phase", name}};
      Distribution latencies = Distribution::of(phase.latencies);
      latencies.sum = to_seconds(phase.load.latency_sum);  // Exact, where the buckets' is not.
      durations.points.push_back({attributes, latencies});
      errors.points.push_back({attributes, static_cast<double>(phase.load.errors)});
      load_time.points.push_back({attributes, to_seconds(phase.load.elapsed)});
    }
    if (const ServerMeters* meters = row.server->meters())
      row.service->export_metrics(read_meters(*meters, row.protocol));
    row.server->take_spans(
        [&](std::string_view batch) { run_.outbox().add(Signal::traces, batch); });
  }
  generator_->export_metrics(std::array{durations, errors, load_time});
}

}  // namespace ringside

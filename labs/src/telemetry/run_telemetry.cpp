#include "telemetry/run_telemetry.hpp"

#include <fmt/format.h>

namespace ringside {
namespace {

const std::string& text(const Json& fields, const char* key) {
  return fields.at(key).get_ref<const std::string&>();
}

}  // namespace

RunTelemetry::RunTelemetry(const Identity& identity, std::string_view lab, const Json& params)
    : identity_(identity),
      service_(Service::into(outbox_.sink(), identity, Export::at_once)),
      span_(service_->start_trace(fmt::format("run {}", lab), SpanKind::internal, Clock::now())) {
  service_->log(Severity::info, fmt::format("Started {} with {}", lab, params.dump()), &span_);
  outbox_.flush();
  observe_output([this](std::string_view type, const Json& fields) { on_line(type, fields); });
}

RunTelemetry::~RunTelemetry() { observe_output(nullptr); }

void RunTelemetry::finish(bool succeeded) {
  service_->log(succeeded ? Severity::info : Severity::error, succeeded ? "Finished" : "Failed",
                &span_);
  span_.end(Clock::now(), succeeded);
  outbox_.flush_last();
  if (outbox_.dropped() == 0) return;
  warn("telemetry_dropped",
       fmt::format("The run dropped {} {} of telemetry, so the dashboard has gaps. The table is "
                   "not affected.",
                   outbox_.dropped(), outbox_.dropped() == 1 ? "batch" : "batches"));
}

void RunTelemetry::on_line(std::string_view type, const Json& fields) {
  if (type == "warning") {
    service_->log(Severity::warning, text(fields, "message"), &span_,
                  {{"ringside.warning", text(fields, "code")}});
  } else if (type == "error") {
    service_->log(Severity::error, text(fields, "message"), &span_);
  } else if (type == "summary") {
    report_table(fields.at("rows"));
  }
}

void RunTelemetry::report_table(const Json& rows) {
  Metric results{Metric::Kind::gauge, "ringside.lab.result", "", {}};
  for (const Json& row : rows) {
    const std::string& name = text(row, "name");
    service_->log(Severity::info, fmt::format("Result: {}", row.dump()), &span_,
                  {{kRowAttribute, name}});
    for (const auto& [column, value] : row.get_ref<const Json::object_t&>()) {
      if (!value.is_number()) continue;
      results.points.push_back(
          {{{kRowAttribute, name}, {"ringside.column", column}}, value.get<double>()});
    }
  }
  service_->export_metrics(std::span(&results, 1));
}

}  // namespace ringside

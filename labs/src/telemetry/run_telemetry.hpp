#pragma once

#include "base/output.hpp"
#include "telemetry/outbox.hpp"

namespace ringside {

// The telemetry that every run gets: a span over the run, its warnings and results as logs
// within that span, and its table as gauges. It starts no thread, so the lab may fork afterwards.
class RunTelemetry : NonMovable {
 public:
  RunTelemetry(const Identity& identity, std::string_view lab, const Json& params);
  ~RunTelemetry();

  // Writes all that is left, and warns if anything was dropped.
  void finish(bool succeeded);

  [[nodiscard]] const Identity& identity() const { return identity_; }
  Outbox& outbox() { return outbox_; }

 private:
  void on_line(std::string_view type, const Json& fields);
  void report_table(const Json& rows);

  Identity identity_;
  Outbox outbox_;
  std::unique_ptr<Service> service_;
  Span span_;
};

}  // namespace ringside

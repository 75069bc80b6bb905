#pragma once

#include <deque>
#include <map>
#include <optional>
#include <random>

#include "load/histogram.hpp"
#include "load/workload.hpp"
#include "measure/server_process.hpp"
#include "telemetry/run_telemetry.hpp"

namespace ringside {

// The telemetry of a run's rows: the generator's view, each server's meters, and now and then one
// traced call. Apart from starting and ending that call's span, all its work is between slices.
class LoadTelemetry : NonMovable {
 public:
  // `planned` is the run's whole length. A long run reports less often, to fit its budget.
  LoadTelemetry(RunTelemetry& run, Nanos planned);

  // Rows are known by the order in which they were added.
  void add_row(const std::string& name, Protocol protocol, ServerProcess& server, bool traced);

  // Reports a new phase's series at zero.
  void begin_phase(std::string_view phase);
  // Asks for one call of the slice to be traced, if one is due.
  void before_slice(std::size_t index, SlicePlan& plan);
  void after_slice(std::size_t index, const LoadTally& load, const Histogram& latencies);
  // Call it once the servers have stopped, and so sent their last spans.
  void finish();

 private:
  struct Phase {
    DurationMeter latencies;
    LoadTally load;
  };
  struct Row {
    std::string name;
    Protocol protocol;
    ServerProcess* server;
    bool traced;
    std::unique_ptr<Service> service;
    std::map<std::string_view, Phase> phases;
    std::uint64_t last_requests = 0;
    Clock::time_point next_trace;
  };
  struct TracedCall {
    Span span;
    Clock::time_point began;
    std::optional<Clock::time_point> answered;
    bool intact = false;
  };

  void report_call(const Row& row, TracedCall& call);
  void report();

  RunTelemetry& run_;
  std::unique_ptr<Service> generator_;
  std::deque<Row> rows_;
  std::string_view phase_;
  Nanos report_interval_;
  Nanos trace_interval_;
  Clock::time_point next_report_;
  std::optional<TracedCall> call_;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace ringside

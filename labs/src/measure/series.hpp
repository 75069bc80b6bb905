// A row's measurements, slice by slice, and the metrics that are computed from them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "load/histogram.hpp"
#include "load/workload.hpp"
#include "measure/server_process.hpp"
#include "measure/statistics.hpp"

namespace ringside {

// What one slice measured, or several added together.
struct Tally {
  LoadTally load;
  ServerUsage server;

  Tally& operator+=(const Tally& other) {
    load += other.load;
    server += other.server;
    return *this;
  }
};

// One row's turn under the load.
struct Slice {
  Tally tally;
  unsigned conns = 0;
  Nanos p50{};
  Nanos p95{};
  Nanos p99{};
  Nanos max{};
  unsigned block = 0;  // A stretch of whole rounds, which counts as one observation of each row.

  static Slice of(const Tally& tally, unsigned conns, const Histogram& latencies);
};

// One row's slices under one load, in the order in which they ran.
struct Series {
  std::string name;
  bool counts_calls = true;  // False where a shared library makes syscalls that we cannot see.
  double rate_per_s = 0;
  Nanos slice_length{};
  // A slow server gets one slice, that much longer, in every `stride` rounds. A power of two.
  unsigned stride = 1;
  bool stalled = false;  // Its last slice was given up on, and it had no more.
  std::vector<Slice> slices;
  Histogram latencies;

  [[nodiscard]] Tally total() const;

  // A metric over the whole series, by its column's key. Nothing if it was not measured.
  [[nodiscard]] std::optional<double> value(std::string_view metric) const;

  [[nodiscard]] std::vector<double> by_slice(std::string_view metric) const;
  [[nodiscard]] std::vector<double> by_block(std::string_view metric) const;

  // Whether the generator was as busy as the server, so that the rate is only a lower bound.
  [[nodiscard]] bool is_generator_bound() const;
};

// A metric as a sentence names it. Nothing if there is no such metric.
std::optional<std::string_view> describe_metric(std::string_view metric);

// The keys of the metrics that say what a request costs the server.
std::vector<std::string_view> server_costs();

// Null if no row has that name.
const Series* find_series(std::span<const Series> rows, std::string_view name);

// The names of those of the two whose rate is only a lower bound.
std::vector<std::string> generator_bound_among(const Series& row, const Series& baseline);

// The quotient of the two rows' totals. For a percentile, that of their typical slices' values.
std::optional<Ratio> compare(const Series& row, const Series& baseline, std::string_view metric);

}  // namespace ringside

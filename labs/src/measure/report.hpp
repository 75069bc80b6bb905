// Builds a run's summary: its rows, comparisons, plots and verdicts on claims.
#pragma once

#include <span>

#include "base/output.hpp"
#include "measure/series.hpp"

namespace ringside {

Json axis(std::string_view label, std::string_view scale);

struct PlotFrame {
  std::string_view id;
  std::string_view title;
  std::string_view kind;
  std::string_view x;
  std::string_view y;
};

// A plot of one series, on linear axes.
Json plot_of(const PlotFrame& frame, std::string_view name, const Json& points);

// The fields of a throughput row that the generator alone knows.
Json load_fields(const LoadTally& load, const Histogram& latencies, const Workload& workload,
                 Protocol protocol);

Json row_of(const Series& series, const Workload& workload, Protocol protocol);

enum class Better : std::uint8_t { higher, lower };

Json comparison_of(std::string_view row, std::string_view baseline, std::string_view metric,
                   const Ratio& ratio, Better better);

// Ratios of rate, CPU and tail latency. In an open loop the rate is set, so it is not compared.
Json comparisons_of(const Series& row, const Series& baseline);

Json percentile_plot(std::span<const Series> rows);

// `steps` holds every row's series at each offered rate.
Json sweep_plot(std::span<const std::vector<Series>> steps, double percentile);

// The verdict on each claim of a manifest that speaks of these parameters and rows.
Json judge_claims(const Json& claims, const Json& params, std::span<const Series> rows);

// The same, for a lab whose ratios do not all come from one series a row.
Json judge_comparisons(const Json& manifest, const Json& params, const Json& comparisons);

// For a claim with no `test`, which its lab judges. Without `held`, it is too close to call.
Json verdict_on(const Json& manifest, std::string_view id, std::optional<bool> held,
                std::string_view evidence);

// Leaves out the verdicts on claims that do not apply at these parameters.
Json applicable(const Json& manifest, const Json& params, const Json& verdicts);

const Series* find_series(std::span<const Series> rows, std::string_view name);

}  // namespace ringside

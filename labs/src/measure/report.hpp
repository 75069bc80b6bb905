#pragma once

#include <span>

#include "measure/output.hpp"
#include "measure/series.hpp"

namespace ringside {

Json axis(std::string_view label, std::string_view scale);

// The fields of a throughput row that the generator alone knows.
Json load_fields(const LoadTally& load, const Histogram& latencies, const Workload& workload,
                 Protocol protocol);

Json row_of(const Series& series, const Workload& workload, Protocol protocol);

// Ratios of rate, CPU and tail latency. In an open loop the rate is set, so it is not compared.
Json comparisons_of(const Series& row, const Series& baseline);

Json percentile_plot(std::span<const Series> rows);

// `steps` holds every row's series at each offered rate.
Json sweep_plot(std::span<const std::vector<Series>> steps, double percentile);

// The verdict on each claim of a manifest that speaks of these parameters and rows.
Json judge_claims(const Json& claims, const Json& params, std::span<const Series> rows);

// For a claim with no `test`, which its lab judges. Without `held`, it is too close to call.
Json verdict_on(const Json& manifest, std::string_view id, std::optional<bool> held,
                std::string_view evidence);

const Series* find_series(std::span<const Series> rows, std::string_view name);

}  // namespace ringside

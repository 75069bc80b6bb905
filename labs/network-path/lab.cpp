#include "lab/lab.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/units.hpp"
#include "lab/registry.hpp"
#include "load/pattern.hpp"
#include "measure/cores.hpp"
#include "measure/report.hpp"
#include "paths.hpp"
#include "uring/diagnosis.hpp"

namespace ringside::labs {
namespace {

constexpr std::size_t kSmallBytes = 64;
constexpr unsigned kBulkDepth = 8;

// One workload, and the column that it fills.
struct Trial {
  const char* words;
  Workload workload;
  const char* column;
  const char* metric;
  Better better;
  std::vector<Series> rows;  // Loopback's is the first.

  [[nodiscard]] const Series& of(const Path& path) const { return *find_series(rows, path.name); }
};
using Trials = std::array<Trial, 3>;

// What the path adds to one round trip: the difference of the table's two means.
void add_cost(Json& row, const Series& path, const Series& loopback) {
  const auto added = paired_difference(path.by_block("mean_us"), loopback.by_block("mean_us"));
  const bool known = added && &path != &loopback;
  const double added_us =
      to_micros(path.total().load.mean_latency() - loopback.total().load.mean_latency());
  const double luck_us = kProcessLuck * to_micros(loopback.total().load.mean_latency());
  row["added_us"] = known ? Json(rounded(added_us)) : Json();
  row["added_margin_us"] = known ? Json(rounded(std::hypot(added->margin, luck_us))) : Json();
  if (known) return;
  row["notes"]["added_us"] = row["notes"]["added_margin_us"] =
      added ? "Loopback is the baseline." : "Too few slices were measured.";
}

Json row_for(const Path& path, const Trials& trials, std::uint64_t counted_bytes) {
  std::uint64_t payload_bytes = 0;
  LoadTally all;
  for (const Trial& trial : trials) {
    const LoadTally load = trial.of(path).total().load;
    payload_bytes += load.requests * trial.workload.payload_bytes;
    all += load;
  }
  if (counted_bytes < payload_bytes) {
    throw std::runtime_error(
        fmt::format("The {} row sent {} bytes, but its {} counted {}, so they went another way.",
                    path.name, payload_bytes, path.interface, counted_bytes));
  }
  const auto& [one, many, bulk] = trials;
  Json row{{"name", path.name},
           {"mean_us", rounded(to_micros(one.of(path).total().load.mean_latency()))},
           {"p99_us", rounded(to_micros(one.of(path).latencies.at_percentile(99)))},
           {"req_per_s", rounded(many.of(path).total().load.req_per_s())},
           {"mib_per_s",
            rounded(bulk.of(path).total().load.req_per_s() * kMaxPayloadBytes / kBytesPerMib)},
           {"interface", path.interface},
           {"mtu", path.mtu},
           {"payload_mib", rounded(static_cast<double>(payload_bytes) / kBytesPerMib)},
           {"counted_mib", rounded(static_cast<double>(counted_bytes) / kBytesPerMib)}};
  add_errors(row, all);
  add_cost(row, one.of(path), one.rows.front());
  if (path.has_helper) {
    row["notes"]["req_per_s"] = row["notes"]["mib_per_s"] =
        "The helper is a third process on the run's two cores. With a core of its own it might do "
        "better.";
  }
  return row;
}

Json comparisons_for(const Trials& trials) {
  Json comparisons = Json::array();
  const auto add = [&](std::string_view name, std::string_view against) {
    for (const Trial& trial : trials) {
      const Series* row = find_series(trial.rows, name);
      const Series* baseline = find_series(trial.rows, against);
      if (row == nullptr || baseline == nullptr) return;
      if (const auto ratio = compare(*row, *baseline, trial.metric))
        comparisons.push_back(comparison_of(name, against, trial.column, *ratio, trial.better));
    }
  };
  for (const Series& row : std::span(trials[0].rows).subspan(1)) add(row.name, "loopback");
  add("slirp4netns", "bridge");
  add("pasta", "slirp4netns");
  return comparisons;
}

void warn_about(const Trials& trials) {
  for (const Trial& trial : trials) {
    for (const Warning& warning : warnings_about(trial.rows)) {
      // A sender pays for its packet's whole path, so a busy generator is part of the result.
      if (warning.code == "generator_bound") continue;
      warn(warning.code, fmt::format("{}: {}", trial.words, warning.message));
    }
  }
}

}  // namespace

void network_path(const LabRun& run) {
  require_io_uring();
  const Nanos duration = std::chrono::seconds(run.params.at("duration_s").get<int>());
  Trials trials{
      Trial{"One connection", {1, 1, kSmallBytes}, "mean_us", "mean_us", Better::lower},
      Trial{"Many connections",
            {run.params.at("conns"), 1, kSmallBytes},
            "req_per_s",
            "req_per_s",
            Better::higher},
      Trial{"Bulk", {1, kBulkDepth, kMaxPayloadBytes}, "mib_per_s", "req_per_s", Better::higher}};

  Lenders lenders;
  const std::vector<Path> paths = find_paths(run, lenders);
  std::vector<RowSpec> rows;
  for (const Path& path : paths) {
    if (path.unavailable.empty())
      rows.push_back({.name = path.name, .server = &find_server("epoll"), .route = path.route});
  }
  const Placement placement = Placement::on(run.cpus);
  InterleavedBenchmark benchmark(rows, {}, placement, duration * trials.size(), run.telemetry);
  Json environment = describe_host();
  environment["pinning"] = describe(placement);
  emit("environment", {{"values", environment}});
  warn_about(placement);

  const CoreMonitor cores(placement, [&] { return cpu_time() + benchmark.server_cpu(); });
  std::map<std::string, std::uint64_t> counted_bytes;
  for (Trial& trial : trials) {
    benchmark.change_workload(trial.workload);
    benchmark.warm_up();
    std::map<std::string, std::uint64_t> before;
    for (const Path& path : paths) {
      if (path.unavailable.empty()) before[path.name] = path.sent_bytes();
    }
    trial.rows = benchmark.measure(
        {.name = "measure", .time_per_row = duration, .reconnect = &trial == &trials.back()});
    for (const Path& path : paths) {
      if (path.unavailable.empty())
        counted_bytes[path.name] += path.sent_bytes() - before[path.name];
    }
  }
  CoreShares shares = cores.shares();
  benchmark.finish();
  if (std::ranges::any_of(paths, &Path::has_helper)) {
    shares.others = 0;
    emit("environment",
         {{"values",
           {{"other_processes",
             "not counted, since a helper's CPU time cannot be told from theirs"}}}});
  }
  report(shares);
  warn_about(trials);

  Json table = Json::array();
  for (const Path& path : paths) {
    table.push_back(path.unavailable.empty()
                        ? row_for(path, trials, counted_bytes.at(path.name))
                        : Json{{"name", path.name}, {"unavailable", path.unavailable}});
  }
  const Json comparisons = comparisons_for(trials);
  Json plot = percentile_plot(trials[0].rows);
  plot["title"] = "Round trip by percentile, at one connection";
  emit("summary", {{"rows", table},
                   {"comparisons", comparisons},
                   {"claims", judge_comparisons(run.manifest, run.params, comparisons, table)},
                   {"plots", Json::array({plot})}});
}

}  // namespace ringside::labs

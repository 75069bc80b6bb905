#include "measure/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ringside {
namespace {

double per_request(double amount, const Slice& slice) {
  return amount / static_cast<double>(slice.tally.load.requests);
}

double share_of_slice(Nanos time, const Slice& slice) {
  return to_seconds(time) / to_seconds(slice.tally.load.elapsed);
}

// A number that every slice has, so that two rows can be compared on it.
struct SliceMetric {
  std::string_view key;  // Its column's.
  std::string_view words;
  double (*of)(const Slice&);
  bool needs_call_counts = false;
};

// row_of() writes each of these into the row, so a new one needs no other code.
constexpr auto kServerCosts = std::to_array<SliceMetric>({
    {"syscalls_per_req", "count of syscalls per request",
     [](const Slice& s) { return per_request(s.tally.server.calls.syscalls, s); }, true},
    {"cpu_us_per_req", "CPU time per request",
     [](const Slice& s) { return per_request(to_micros(s.tally.server.cpu), s); }},
    {"ctx_switches_per_req", "count of context switches per request",
     [](const Slice& s) { return per_request(s.tally.server.context_switches, s); }},
    {"completions_per_wakeup", "count of completions per wake-up",
     [](const Slice& s) {
       const CallCounts& calls = s.tally.server.calls;
       return static_cast<double>(calls.completions) / static_cast<double>(calls.wakeups);
     },
     true},
});

constexpr auto kOtherMetrics = std::to_array<SliceMetric>({
    {"conns", "count of connections", [](const Slice& s) -> double { return s.conns; }},
    {"req_per_s", "rate", [](const Slice& s) { return s.tally.load.req_per_s(); }},
    {"mean_us", "mean latency",
     [](const Slice& s) { return per_request(to_micros(s.tally.load.latency_sum), s); }},
    {"p50_us", "p50 latency", [](const Slice& s) { return to_micros(s.p50); }},
    {"p95_us", "p95 latency", [](const Slice& s) { return to_micros(s.p95); }},
    {"p99_us", "p99 latency", [](const Slice& s) { return to_micros(s.p99); }},
    {"max_us", "longest latency", [](const Slice& s) { return to_micros(s.max); }},
    {"errors", "count of errors", [](const Slice& s) -> double { return s.tally.load.errors; }},
    {"requests", "count of requests",
     [](const Slice& s) -> double { return s.tally.load.requests; }},
    {"measured_s", "time", [](const Slice& s) { return to_seconds(s.tally.load.elapsed); }},
    {"generator_busy", "generator's busy share",
     [](const Slice& s) { return share_of_slice(s.tally.load.generator_busy, s); }},
    {"server_busy", "busy share",
     [](const Slice& s) { return share_of_slice(s.tally.server.cpu, s); }},
    {"syscalls", "count of syscalls",
     [](const Slice& s) -> double { return s.tally.server.calls.syscalls; }, true},
});

const SliceMetric* find_metric(std::string_view key) {
  for (const auto metrics :
       std::array<std::span<const SliceMetric>, 2>{kServerCosts, kOtherMetrics}) {
    const auto found = std::ranges::find(metrics, key, &SliceMetric::key);
    if (found != metrics.end()) return &*found;
  }
  return nullptr;
}

double evaluate(std::string_view key, const Slice& slice, bool counts_calls) {
  const SliceMetric* metric = find_metric(key);
  if (metric == nullptr) throw std::logic_error("there is no metric " + std::string(key));
  return metric->needs_call_counts && !counts_calls ? NAN : metric->of(slice);
}

}  // namespace

std::optional<std::string_view> describe_metric(std::string_view metric) {
  const SliceMetric* found = find_metric(metric);
  return found == nullptr ? std::nullopt : std::optional(found->words);
}

std::vector<std::string_view> server_costs() {
  std::vector<std::string_view> keys(kServerCosts.size());
  std::ranges::transform(kServerCosts, keys.begin(), &SliceMetric::key);
  return keys;
}

Slice Slice::of(const Tally& tally, unsigned conns, const Histogram& latencies) {
  return {.tally = tally,
          .conns = conns,
          .p50 = latencies.at_percentile(50),
          .p95 = latencies.at_percentile(95),
          .p99 = latencies.at_percentile(99),
          .max = latencies.max()};
}

Tally Series::total() const {
  Tally sum;
  for (const Slice& slice : slices) sum += slice.tally;
  return sum;
}

std::optional<double> Series::value(std::string_view metric) const {
  const Slice whole = Slice::of(total(), slices.empty() ? 0 : slices.front().conns, latencies);
  const double result = evaluate(metric, whole, counts_calls);
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

std::vector<double> Series::by_block(std::string_view metric, unsigned rounds) const {
  const std::size_t per_block = rounds / stride;
  std::vector<double> values;
  for (std::size_t first = 0; first + per_block <= slices.size(); first += per_block) {
    Slice block;
    for (const Slice& slice : std::span(slices).subspan(first, per_block)) {
      block.tally += slice.tally;
      block.conns = slice.conns;
      for (const auto percentile : {&Slice::p50, &Slice::p95, &Slice::p99})
        block.*percentile += slice.*percentile / static_cast<std::int64_t>(per_block);
      block.max = std::max(block.max, slice.max);
    }
    values.push_back(evaluate(metric, block, counts_calls));
  }
  return values;
}

const Series* find_series(std::span<const Series> rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &Series::name);
  return found == rows.end() ? nullptr : &*found;
}

std::optional<Ratio> compare(const Series& row, const Series& baseline, std::string_view metric) {
  const unsigned rounds = std::max(row.stride, baseline.stride);
  return paired_ratio(row.by_block(metric, rounds), baseline.by_block(metric, rounds));
}

}  // namespace ringside

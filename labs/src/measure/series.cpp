#include "measure/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ringside {
namespace {

double per_request(double amount, const Slice& slice) {
  return amount / static_cast<double>(slice.tally.load.requests);
}

struct Metric {
  std::string_view key;
  std::string_view words;
  bool needs_call_counts;
  double (*of)(const Slice&);
};

constexpr std::array kMetrics{
    Metric{"req_per_s", "rate", false, [](const Slice& s) { return s.tally.load.req_per_s(); }},
    Metric{"mean_us", "mean latency", false,
           [](const Slice& s) { return per_request(to_micros(s.tally.load.latency_sum), s); }},
    Metric{"p99_us", "p99 latency", false, [](const Slice& s) { return to_micros(s.p99); }},
    Metric{"cpu_us_per_req", "CPU time per request", false,
           [](const Slice& s) { return per_request(to_micros(s.tally.server.cpu), s); }},
    Metric{"ctx_switches_per_req", "count of context switches per request", false,
           [](const Slice& s) {
             return per_request(static_cast<double>(s.tally.server.context_switches), s);
           }},
    Metric{"syscalls_per_req", "count of syscalls per request", true,
           [](const Slice& s) {
             return per_request(static_cast<double>(s.tally.server.calls.syscalls), s);
           }},
    Metric{"completions_per_wakeup", "count of completions per wake-up", true,
           [](const Slice& s) {
             const CallCounts& calls = s.tally.server.calls;
             return static_cast<double>(calls.completions) / static_cast<double>(calls.wakeups);
           }},
};

const Metric& find_metric(std::string_view key) {
  const auto* found = std::ranges::find(kMetrics, key, &Metric::key);
  if (found == kMetrics.end()) throw std::logic_error("there is no metric " + std::string(key));
  return *found;
}

double evaluate(std::string_view key, const Slice& slice, bool counts_calls) {
  const Metric& metric = find_metric(key);
  return metric.needs_call_counts && !counts_calls ? NAN : metric.of(slice);
}

}  // namespace

std::string_view describe_metric(std::string_view metric) { return find_metric(metric).words; }

Tally Series::total() const {
  Tally sum;
  for (const Slice& slice : slices) sum += slice.tally;
  return sum;
}

std::optional<double> Series::value(std::string_view metric) const {
  const double result = evaluate(metric, {total(), latencies.at_percentile(99)}, counts_calls);
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

std::vector<double> Series::by_block(std::string_view metric, unsigned rounds) const {
  const std::size_t per_block = rounds / stride;
  std::vector<double> values;
  for (std::size_t first = 0; first + per_block <= slices.size(); first += per_block) {
    Slice block;
    for (const Slice& slice : std::span(slices).subspan(first, per_block)) {
      block.tally += slice.tally;
      block.p99 += slice.p99 / static_cast<std::int64_t>(per_block);
    }
    values.push_back(evaluate(metric, block, counts_calls));
  }
  return values;
}

std::optional<Ratio> compare(const Series& row, const Series& baseline, std::string_view metric) {
  const unsigned rounds = std::max(row.stride, baseline.stride);
  return paired_ratio(row.by_block(metric, rounds), baseline.by_block(metric, rounds));
}

}  // namespace ringside

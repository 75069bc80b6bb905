#include "measure/warnings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "measure/benchmark.hpp"

namespace ringside {
namespace {

constexpr double kSaturated = 0.9;
constexpr double kMaxSpread = 0.3;
constexpr double kMaxLostToOthers = 0.1;
constexpr double kMaxThrottled = 0.01;

struct RowCheck {
  const char* code;
  const char* message;  // Takes the names of the rows at fault.
  bool (*applies)(const Series&, const Tally&);
};

constexpr std::array kRowChecks{
    RowCheck{"stalled",
             "The calls in flight to {} did not finish within two seconds of a slice's end, so it "
             "was stopped there. Its figures cover the time until then.",
             [](const Series& row, const Tally&) { return row.stalled; }},
    RowCheck{
        "errors",
        "Some requests to {} failed. They count as errors, and in no other figure. The note on "
        "each "
        "count gives its causes.",
        [](const Series&, const Tally& total) { return total.load.errors > total.load.unsent; }},
    RowCheck{
        "overloaded",
        "The offered rate was more than {} could serve. The queue starts empty in each slice, "
        "so sustained load would be slower still. Requests that were never sent count as errors.",
        [](const Series& row, const Tally& total) {
          return total.load.unsent > 0 || total.load.req_per_s() < row.rate_per_s * kSaturated;
        }},
    RowCheck{"generator_bound",
             "For {}, the load generator was as busy as the server, so the rate is a lower bound "
             "on what "
             "the server can do. Compare CPU per request instead.",
             [](const Series& row, const Tally&) { return row.is_generator_bound(); }},
    RowCheck{
        "short_slices",
        "Slices of {} lasted less than 20 mean latencies, so starting and stopping weigh on the "
        "result. Raise the time per row.",
        [](const Series& row, const Tally& total) {
          return !row.stalled && row.slice_length < total.load.mean_latency() * kLatenciesPerSlice;
        }},
    RowCheck{
        "slices_disagree",
        "The slices of {} disagree: the middle half of them spans more than 30% of their median "
        "rate. Trust the ratios and their intervals, not the absolute figures.",
        [](const Series& row, const Tally&) {
          return relative_spread(row.by_slice("req_per_s")) > kMaxSpread;
        }},
};

}  // namespace

std::vector<Warning> warnings_about(std::span<const Series> rows) {
  std::vector<Warning> warnings;
  for (const RowCheck& check : kRowChecks) {
    std::vector<std::string> names;
    for (const Series& row : rows) {
      if (check.applies(row, row.total())) names.push_back(row.name);
    }
    if (names.empty()) continue;
    warnings.push_back(
        {check.code, fmt::format(fmt::runtime(check.message), fmt::join(names, ", "))});
  }
  return warnings;
}

std::optional<Warning> warning_about_steps(std::span<const std::vector<Series>> steps) {
  std::vector<std::string> points;
  for (std::size_t row = 0; row < steps.front().size(); ++row) {
    const auto first = std::ranges::find_if(
        steps, [&](const std::vector<Series>& step) { return step[row].total().load.errors > 0; });
    if (first == steps.end()) continue;
    points.push_back(
        fmt::format("{} at {:.0f} req/s", (*first)[row].name, (*first)[row].rate_per_s));
  }
  if (points.empty()) return std::nullopt;
  return Warning{"sweep_incomplete",
                 fmt::format("Some requests of the sweep failed or were never sent, first for {}. "
                             "They are in no latency, so such points are too low.",
                             fmt::join(points, ", "))};
}

std::vector<Warning> warnings_about(const CoreShares& shares) {
  std::vector<Warning> warnings;
  if (const double lost = shares.others + shares.stolen; lost > kMaxLostToOthers) {
    warnings.push_back(
        {"cores_shared",
         fmt::format("The run did not have its cores to itself: other processes took {:.0f}% of "
                     "their time, and the hypervisor {:.0f}%. Expect lower rates and longer tails.",
                     shares.others * 100, shares.stolen * 100)});
  }
  if (shares.throttled > kMaxThrottled) {
    warnings.push_back(
        {"throttled", fmt::format("A CPU quota stopped the run for {:.0f}% of its time. Expect "
                                  "lower rates and longer tails.",
                                  shares.throttled * 100)});
  }
  return warnings;
}

}  // namespace ringside

#include "measure/report.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <vector>

#include "measure/warnings.hpp"

namespace ringside {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

// Slices of a second each, in which the server is fully busy and the generator half.
Series series_of(const char* name, const std::vector<std::uint64_t>& requests,
                 unsigned stride = 1) {
  Series series{.name = name, .slice_length = 1s * stride, .stride = stride};
  for (const std::uint64_t count : requests) {
    const LoadTally load{.requests = count,
                         .latency_sum = 1ms * count,
                         .elapsed = series.slice_length,
                         .generator_busy = series.slice_length / 2};
    const ServerUsage server{.cpu = series.slice_length, .calls = {.syscalls = 2 * count}};
    series.slices.push_back({.tally = {load, server}, .p99 = 2ms});
  }
  return series;
}

std::vector<std::string> codes(const std::vector<Warning>& warnings) {
  std::vector<std::string> found;
  found.reserve(warnings.size());
  for (const Warning& warning : warnings) found.push_back(warning.code);
  return found;
}

TEST_CASE("a long slice is paired with all the short ones of its rounds") {
  const Series slow = series_of("slow", {200, 600}, 2);
  const Series fast = series_of("fast", {900, 1100, 2000, 4000});
  const Ratio ratio = compare(slow, fast, "req_per_s").value_or(Ratio{});
  CHECK(ratio.value == Approx(0.1));
  CHECK(ratio.high == Approx(0.1));
  CHECK(ratio.pairs == 2);
}

TEST_CASE("more requests are better, and so is less CPU") {
  const Json found =
      comparisons_of(series_of("a", {200, 201, 199}), series_of("b", {100, 100, 100}));
  CHECK(found[0]["metric"] == "req_per_s");
  CHECK(found[0]["verdict"] == "better");
  CHECK(found[1]["ratio"].get<double>() == Approx(0.5).margin(0.001));
  CHECK(found[1]["verdict"] == "better");
  CHECK(found[2]["verdict"] == "too_close");
}

TEST_CASE("a claim holds, fails or is too close, by its whole interval") {
  std::vector<Series> rows;
  rows.push_back(series_of("a", {190, 200, 210, 200}));
  rows.push_back(series_of("b", {100, 100, 100, 100}));
  const auto judge = [&](const char* bound, double threshold, const char* metric = "req_per_s") {
    const Json claim{
        {"id", "c"},
        {"text", "t"},
        {"when", {{"conns", {{"min", 64}}}, {"mode", "closed"}}},
        {"test", {{"metric", metric}, {"row", "a"}, {"baseline", "b"}, {bound, threshold}}}};
    CHECK(judge_claims(Json::array({claim}), {{"conns", 63}, {"mode", "closed"}}, rows).empty());
    CHECK(judge_claims(Json::array({claim}), {{"conns", 64}, {"mode", "open"}}, rows).empty());
    return judge_claims(Json::array({claim}), {{"conns", 64}, {"mode", "closed"}}, rows).at(0);
  };
  CHECK(judge("at_least", 1.5)["verdict"] == "held");
  CHECK(judge("at_most", 1.5)["verdict"] == "did_not_hold");
  CHECK(judge("at_least", 3)["verdict"] == "did_not_hold");
  CHECK(judge("at_most", 3)["verdict"] == "held");
  CHECK(judge("at_least", 1.95)["verdict"] == "too_close");
  CHECK_THAT(judge("at_least", 1.5)["evidence"].get<std::string>(), ContainsSubstring("2 times"));

  rows[0].counts_calls = false;
  CHECK(judge("at_most", 3, "syscalls_per_req")["verdict"] == "too_close");
}

TEST_CASE("each doubt about a row has its warning, and a clean row has none") {
  std::vector<Series> rows;
  rows.push_back(series_of("a", {100, 100, 100, 100}));
  Series& row = rows.front();
  std::vector<std::string> expected;
  SECTION("clean") {}
  SECTION("errors") {
    row.slices[0].tally.load.errors = 1;
    expected = {"errors"};
  }
  SECTION("a saturated generator and a server with time to spare") {
    for (Slice& slice : row.slices) {
      slice.tally.load.generator_busy = 990ms;
      slice.tally.server.cpu = 700ms;
    }
    expected = {"generator_bound"};
  }
  SECTION("19 mean latencies") {
    row.slice_length = 19ms;
    expected = {"short_slices"};
  }
  SECTION("drift") {
    row = series_of("a", {60, 70, 100, 130, 140});
    expected = {"slices_disagree"};
  }
  SECTION("behind the schedule") {
    row.rate_per_s = 120;
    expected = {"overloaded"};
  }
  CHECK(codes(warnings_about(rows)) == expected);
}

TEST_CASE("a sweep names the first step at which a row lost requests") {
  std::vector<std::vector<Series>> steps(3);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    steps[step].push_back(series_of("a", {100}));
    steps[step][0].rate_per_s = 100.0 * static_cast<double>(step + 1);
  }
  CHECK(!warning_about_steps(steps).has_value());
  steps[1][0].slices[0].tally.load.errors = steps[2][0].slices[0].tally.load.errors = 1;
  CHECK_THAT(warning_about_steps(steps).value_or(Warning{}).message,
             ContainsSubstring("a at 200 req/s."));
}

TEST_CASE("shared and throttled cores have their warnings") {
  CHECK(warnings_about(CoreShares{.others = 0.03, .stolen = 0.03}).empty());
  CHECK(codes(warnings_about(CoreShares{.others = 0.06, .stolen = 0.06})) ==
        std::vector<std::string>{"cores_shared"});
  CHECK(codes(warnings_about(CoreShares{.throttled = 0.05})) ==
        std::vector<std::string>{"throttled"});
}

}  // namespace
}  // namespace ringside

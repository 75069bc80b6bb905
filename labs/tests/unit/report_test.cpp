#include "measure/report.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>
#include <vector>

#include "base/host.hpp"
#include "measure/warnings.hpp"

namespace ringside {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

// Slices of a second each, in which the server is fully busy and the generator half. A block is
// two rounds.
Series series_of(const char* name, const std::vector<std::uint64_t>& requests,
                 unsigned stride = 1) {
  Series series{.name = name, .slice_length = 1s * stride, .stride = stride};
  for (const std::uint64_t count : requests) {
    const LoadTally load{.requests = count,
                         .latency_sum = 1ms * count,
                         .elapsed = series.slice_length,
                         .generator_busy = series.slice_length / 2};
    const ServerUsage server{.cpu = series.slice_length, .calls = {.syscalls = 2 * count}};
    const auto block = static_cast<unsigned>(series.slices.size()) * stride / 2;
    series.slices.push_back({.tally = {load, server}, .p99 = 2ms, .block = block});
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
  CHECK(ratio.high == Approx(0.1 * std::exp(kProcessLuck)));
  CHECK(ratio.pairs == 2);
}

TEST_CASE("more requests are better, and so is less CPU") {
  const Json found =
      comparisons_of(series_of("a", {200, 201, 199, 200}), series_of("b", {100, 100, 100, 100}));
  CHECK(found[0]["metric"] == "req_per_s");
  CHECK(found[0]["verdict"] == "better");
  CHECK(found[1]["ratio"].get<double>() == Approx(0.5).margin(0.001));
  CHECK(found[1]["verdict"] == "better");
  CHECK(found[2]["verdict"] == "too_close");
}

TEST_CASE("a ratio is the quotient of the table's figures, however uneven the slices") {
  std::mt19937 random(6);
  for (int trial = 0; trial < 100; ++trial) {
    std::array rows{series_of("a", std::vector<std::uint64_t>(12, 1)),
                    series_of("b", std::vector<std::uint64_t>(6, 1), 2)};
    for (Series& row : rows) {
      for (Slice& slice : row.slices) {
        slice.tally.load.requests = 1 + (random() % 1000);
        slice.tally.server.calls.syscalls = 1 + (random() % 1000);
        slice.tally.server.cpu = 1ms * (1 + (random() % 1000));
      }
    }
    const Json a = row_of(rows[0], {}, Protocol::tcp);
    const Json b = row_of(rows[1], {}, Protocol::tcp);
    for (const char* metric : {"req_per_s", "cpu_us_per_req", "syscalls_per_req"}) {
      const double quotient = a[metric].get<double>() / b[metric].get<double>();
      REQUIRE(compare(rows[0], rows[1], metric).value_or(Ratio{}).value ==
              Approx(quotient).epsilon(0.0002));
    }
  }
}

TEST_CASE("a finding tells a tie from no evidence") {
  const auto found = [](double low, double high) {
    const Json made = comparison_of("a", "b", "m", {1, low, high, 9}, Better::higher);
    return made["finding"].get<std::string>() + ", " + made["verdict"].get<std::string>();
  };
  CHECK(found(0.95, 1.05) == "equivalent, too_close");
  CHECK(found(1.03, 1.04) == "equivalent, too_close");
  CHECK(found(0.96, 1.11) == "unresolved, too_close");
  CHECK(found(0.94, 1.01) == "unresolved, too_close");
  CHECK(found(1.03, 1.06) == "better, better");
  CHECK(found(0.94, 0.96) == "worse, worse");
}

TEST_CASE("the kernel's samples divide a server's CPU time, if there are enough of them") {
  Series series = series_of("a", {1000, 1000});
  series.slices[0].tally.server.ticks = {.user = 4, .kernel = 15};
  const Json few = row_of(series, {}, Protocol::tcp);
  CHECK(few["user_us_per_req"].is_null());
  CHECK_THAT(few["notes"]["user_us_per_req"].get<std::string>(), ContainsSubstring("too little"));
  series.slices[1].tally.server.ticks = {.user = 1};
  const Json row = row_of(series, {}, Protocol::tcp);
  CHECK(row["user_us_per_req"] == 250);
  CHECK(row["kernel_us_per_req"] == 750);
}

TEST_CASE("a rate is a lower bound when the generator is as busy as the server") {
  const auto is_bound = [](Nanos generator, Nanos server, double rate_per_s = 0) {
    Series series = series_of("a", {100});
    series.rate_per_s = rate_per_s;
    series.slices[0].tally.load.generator_busy = generator;
    series.slices[0].tally.server.cpu = server;
    return row_of(series, {}, Protocol::tcp).contains("generator_bound");
  };
  CHECK(is_bound(960ms, 920ms));
  CHECK(is_bound(990ms, 1000ms));
  CHECK_FALSE(is_bound(900ms, 1000ms));
  CHECK_FALSE(is_bound(500ms, 450ms));
  CHECK_FALSE(is_bound(960ms, 920ms, 100));
}

TEST_CASE("a claim holds, fails or is too close, by its whole interval") {
  std::vector<Series> rows;
  rows.push_back(series_of("a", {198, 200, 202, 200}));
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
  CHECK(judge("at_least", 1.98)["verdict"] == "too_close");
  CHECK_THAT(judge("at_least", 1.5)["evidence"].get<std::string>(), ContainsSubstring("2 times"));

  rows[0].counts_calls = false;
  CHECK(judge("at_most", 3, "syscalls_per_req")["verdict"] == "too_close");
}

TEST_CASE("a rate that the generator limited settles a claim only if CPU time agrees") {
  const auto verdict = [](Nanos cpu) {
    std::vector<Series> rows;
    for (const char* name : {"a", "b"}) rows.push_back(series_of(name, {100, 100, 100, 100}));
    for (Slice& slice : rows[0].slices) {
      slice.tally.load.generator_busy = 1s;
      slice.tally.server.cpu = cpu;
    }
    CHECK(comparisons_of(rows[0], rows[1])[0]["generator_bound"] == Json::array({"a"}));
    const Json test{{"metric", "req_per_s"}, {"row", "a"}, {"baseline", "b"}, {"at_most", 1.5}};
    const Json claim{{"id", "c"}, {"text", "t"}, {"test", test}};
    return judge_claims(Json::array({claim}), Json::object(), rows).at(0);
  };
  CHECK(verdict(900ms)["verdict"] == "held");
  CHECK(verdict(500ms)["verdict"] == "too_close");
  CHECK(verdict(500ms)["measured"]["high"].get<double>() == Approx(2.04).margin(0.001));
}

Json claim_on(const char* metric, const char* row = "a", const char* baseline = "b") {
  const Json test{{"metric", metric}, {"row", row}, {"baseline", baseline}, {"at_least", 1.5}};
  return Json::array({{{"id", "c"}, {"text", "t"}, {"test", test}}});
}

// The messages of the warnings that `body` writes, joined.
std::string warned_by(const std::function<void()>& body) {
  std::string messages;
  observe_output([&](std::string_view /*type*/, const Json& fields) {
    CHECK(fields.at("code") == "claim_not_judged");
    messages += fields.at("message").get<std::string>();
  });
  CHECK_NOTHROW(body());
  observe_output(nullptr);
  return messages;
}

TEST_CASE("a claim may be on any latency, and is judged by that one alone") {
  const std::map<std::string, Nanos Slice::*> latencies{{"p50_us", &Slice::p50},
                                                        {"p95_us", &Slice::p95},
                                                        {"p99_us", &Slice::p99},
                                                        {"max_us", &Slice::max}};
  for (const auto& [doubled, member] : latencies) {
    std::vector<Series> rows;
    rows.push_back(series_of("a", {200, 200}, 2));
    rows.push_back(series_of("b", {100, 100, 100, 100}));
    for (Series& row : rows) {
      for (Slice& slice : row.slices) slice.p50 = slice.p95 = slice.p99 = slice.max = 1ms;
    }
    for (Slice& slice : rows[0].slices) slice.*member = 2ms;
    for (const auto& each : latencies) {
      const Json verdicts = judge_claims(claim_on(each.first.c_str()), Json::object(), rows);
      CHECK(verdicts.at(0)["verdict"] == (each.first == doubled ? "held" : "did_not_hold"));
    }
  }
}

TEST_CASE("every standard column is in an echo lab's row, and can be claimed") {
  const Json row = row_of(series_of("a", {100, 100}), {}, Protocol::tcp);
  const Json columns = Json::parse(read_text(RINGSIDE_STANDARD_COLUMNS));
  CHECK(!columns.empty());
  for (const Json& column : columns) {
    const std::string key = column.at("key");
    CAPTURE(key);
    CHECK(row.contains(key));
    CHECK(describe_metric(key).has_value());
  }
}

TEST_CASE("before it measures, an echo lab reports a claim that it cannot judge") {
  const std::vector<std::string> rows{"a", "b"};
  const auto warning = [&](const Json& claims, bool several_containers = false) {
    return warned_by([&] { check_claims(claims, Json::object(), rows, several_containers); });
  };
  CHECK(warning(claim_on("p50_us")).empty());
  CHECK(warning(claim_on("p50_us", "x")) ==
        "The claim c gets no verdict: x is not among this run's rows, which are a, b.");
  CHECK_THAT(warning(claim_on("p50_us", "a", "y"), true), ContainsSubstring("y is not among"));
  CHECK_THAT(warning(claim_on("p50_us", "x", "y")), ContainsSubstring("x is not among"));
  CHECK(warning(claim_on("p50_us", "x", "y"), true).empty());
  CHECK_THROWS_WITH(check_claims(claim_on("slices"), Json::object(), rows, false),
                    ContainsSubstring("The claim c compares slices"));
}

TEST_CASE("a claim that no comparison tests is reported, unless its row is unavailable") {
  const Json manifest{{"columns", Json::array({{{"standard", "*"}}})},
                      {"claims", claim_on("p50_us")}};
  Json verdicts;
  const auto warning = [&](const char* compared, const Json& table) {
    const Json comparisons =
        Json::array({comparison_of("a", "b", compared, {2, 1.9, 2.1, 8}, Better::lower)});
    return warned_by(
        [&] { verdicts = judge_comparisons(manifest, Json::object(), comparisons, table); });
  };
  CHECK(warning("p50_us", Json::array()).empty());
  CHECK_THAT(verdicts.at(0)["evidence"].get<std::string>(),
             ContainsSubstring("p50 latency of a was 2"));
  CHECK_THAT(warning("p99_us", Json::array()), ContainsSubstring("not compare a with b on p50_us"));
  CHECK(verdicts.empty());
  CHECK(warning("p99_us", Json::array({{{"name", "b"}, {"unavailable", "No."}}})).empty());
}

TEST_CASE("each doubt about a row has its warning, and a clean row has none") {
  std::vector<Series> rows;
  rows.push_back(series_of("a", {100, 100, 100, 100}));
  Series& row = rows.front();
  std::vector<std::string> expected;
  SECTION("clean") {}
  SECTION("errors") {
    row.slices[0].tally.load.fail("it broke", 1);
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
  for (const std::size_t step : {1, 2}) steps[step][0].slices[0].tally.load.fail("it broke", 1);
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

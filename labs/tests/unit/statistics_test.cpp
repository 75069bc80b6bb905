#include "measure/statistics.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <random>
#include <vector>

namespace ringside {
namespace {

using Catch::Approx;

// Two rows whose true ratio is known, under a common drift far larger than their own noise.
Ratio simulate(std::mt19937& random, double true_ratio, int pairs) {
  std::lognormal_distribution drift(0.0, 0.5);
  std::lognormal_distribution noise(0.0, 0.1);
  // The part of a ratio that stays the same for a whole run.
  const double luck = std::lognormal_distribution(0.0, kProcessLuck / 1.96)(random);
  std::vector<Fraction> a;
  std::vector<Fraction> b;
  for (int i = 0; i < pairs; ++i) {
    const double shared = drift(random);
    a.push_back({shared * noise(random) * true_ratio * luck, 1});
    b.push_back({shared * noise(random), 1});
  }
  return paired_ratio(pooled(a), pooled(b)).value_or(Ratio{});
}

std::optional<Ratio> ratio_of(const std::vector<Fraction>& a, const std::vector<Fraction>& b) {
  return paired_ratio(pooled(a), pooled(b));
}

TEST_CASE("a share's interval covers the true share about 95 times in 100") {
  std::mt19937 random(7);
  for (const double share : {0.1, 0.5}) {
    std::binomial_distribution<std::size_t> successes(400, share);
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const auto [low, high] = share_interval(successes(random), 400);
      covered += low <= share && share <= high ? 1 : 0;
    }
    CHECK(covered / 2000.0 == Approx(0.95).margin(0.02));
  }
  CHECK(share_interval(0, 10).second == Approx(0.2775).margin(0.0001));
}

TEST_CASE("a difference's interval covers the truth about 95 times in 100, under a large drift") {
  std::mt19937 random(8);
  std::normal_distribution drift(100.0, 30.0);
  std::normal_distribution noise(0.0, 1.0);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> a;
    std::vector<double> b;
    for (int i = 0; i < 8; ++i) {
      b.push_back(drift(random));
      a.push_back(b.back() + 3 + noise(random));
    }
    const Difference added = paired_difference(a, b).value_or(Difference{});
    REQUIRE(added.margin < 3);
    covered += std::abs(added.value - 3) <= added.margin ? 1 : 0;
  }
  CHECK(covered / 2000.0 == Approx(0.95).margin(0.02));
}

TEST_CASE("t quantiles match the tables") {
  CHECK(t_critical(1) == Approx(12.706));
  CHECK(t_critical(5) == Approx(2.571));
  CHECK(t_critical(6) == Approx(2.447).margin(0.001));
  CHECK(t_critical(30) == Approx(2.042).margin(0.001));
  CHECK(t_critical(1000) == Approx(1.962).margin(0.001));
}

TEST_CASE("a paired ratio is the quotient of the totals, with a jackknife interval") {
  // Without each block in turn the quotient is 4, 2 and 1, whose logarithms to base 2 have a
  // standard deviation of 1. The jackknife's standard error is then 2 / sqrt(3).
  const Ratio ratio = paired_ratio({6, {12, 6, 3}}, {2, {3, 3, 3}}).value_or(Ratio{});
  CHECK(ratio.value == Approx(3));
  CHECK(ratio.low == Approx(3 / std::exp2(4.303 * 2 / std::sqrt(3))).epsilon(0.0001));
  CHECK(ratio.high == Approx(3 * std::exp2(4.303 * 2 / std::sqrt(3))).epsilon(0.0001));
  CHECK(ratio.pairs == 3);
}

TEST_CASE("pooling adds amounts and divisors, and never averages their quotients") {
  const Estimate estimate = pooled(std::vector<Fraction>{{10, 1}, {2, 3}, {6, 2}});
  CHECK(estimate.whole == 3);
  CHECK(estimate.without_block == std::vector{1.6, 16.0 / 3, 3.0});
}

TEST_CASE("one block gives no interval, and nor does a row that measured nothing") {
  CHECK_FALSE(ratio_of({{2, 1}}, {{1, 1}}));
  CHECK_FALSE(ratio_of({{0, 1}, {0, 1}}, {{1, 1}, {1, 1}}));
  CHECK_FALSE(ratio_of({{NAN, 1}, {1, 1}}, {{1, 1}, {1, 1}}));
}

TEST_CASE("the interval covers the true ratio 95 times in 100, however few or many the blocks") {
  std::mt19937 random(1);
  for (const int pairs : {2, 4, 12, 96, 1000}) {
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const Ratio ratio = simulate(random, 1.3, pairs);
      covered += static_cast<int>(ratio.low <= 1.3 && 1.3 <= ratio.high);
    }
    CHECK(covered / 2000.0 == Approx(0.95).margin(0.015));
  }
}

TEST_CASE("equals get no winner and a fifth less is caught, through a drift larger than either") {
  std::mt19937 random(2);
  int ties = 0;
  int caught = 0;
  for (int trial = 0; trial < 200; ++trial) {
    ties += static_cast<int>(side_of(simulate(random, 1, 32), 1) == Side::too_close);
    caught += static_cast<int>(side_of(simulate(random, 0.8, 32), 1) == Side::below);
  }
  CHECK(ties >= 184);
  CHECK(caught == 200);
}

TEST_CASE("a verdict needs the whole interval to clear the threshold") {
  CHECK(side_of({1.1, 1.001, 1.2, 9}, 1) == Side::above);
  CHECK(side_of({1.1, 0.999, 1.2, 9}, 1) == Side::too_close);
  CHECK(side_of({0.9, 0.8, 1.001, 9}, 1) == Side::too_close);
  CHECK(side_of({0.9, 0.8, 0.999, 9}, 1) == Side::below);
}

TEST_CASE("slices that agree exactly still leave two percent for the luck of a process") {
  const Ratio ratio = ratio_of({{2, 1}, {2, 1}}, {{1, 1}, {1, 1}}).value_or(Ratio{});
  CHECK(ratio.high / 2 == Approx(1.02).margin(0.001));
}

TEST_CASE("the spread ignores outliers") {
  CHECK(relative_spread(std::vector<double>{1, 90, 100, 110, 5000}) == Approx(0.2));
}

}  // namespace
}  // namespace ringside

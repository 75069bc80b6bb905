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
  std::vector<double> a;
  std::vector<double> b;
  for (int i = 0; i < pairs; ++i) {
    const double shared = drift(random);
    a.push_back(shared * noise(random) * true_ratio);
    b.push_back(shared * noise(random));
  }
  return paired_ratio(a, b).value_or(Ratio{});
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

TEST_CASE("a paired ratio is the geometric mean, with a t interval on the logarithms") {
  // The logarithms to base 2 are 0, 1 and 2: mean 1, standard error 1/sqrt(3).
  const Ratio ratio =
      paired_ratio(std::vector{3.0, 10.0, 28.0}, std::vector{3.0, 5.0, 7.0}).value_or(Ratio{});
  CHECK(ratio.value == Approx(2));
  CHECK(ratio.low == Approx(std::exp2(1 - (4.303 / std::sqrt(3)))));
  CHECK(ratio.high == Approx(std::exp2(1 + (4.303 / std::sqrt(3)))));
  CHECK(ratio.pairs == 3);
}

TEST_CASE("pairs without a ratio are left out, and one pair gives no interval") {
  const std::vector<double> ones{1, 1, 1, 1};
  CHECK(paired_ratio(std::vector<double>{2, 0, NAN, 2}, ones).value_or(Ratio{}).pairs == 2);
  CHECK_FALSE(paired_ratio(std::vector<double>{2, 0, NAN, INFINITY}, ones));
}

TEST_CASE("the interval covers the true ratio 95 times in 100, however few the pairs") {
  std::mt19937 random(1);
  for (const int pairs : {2, 4, 10, 96}) {
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const Ratio ratio = simulate(random, 1.3, pairs);
      covered += static_cast<int>(ratio.low <= 1.3 && 1.3 <= ratio.high);
    }
    CHECK(covered / 2000.0 == Approx(0.95).margin(0.015));
  }
}

TEST_CASE("equals tie and a fifth less is caught, through a drift larger than either") {
  std::mt19937 random(2);
  int ties = 0;
  int caught = 0;
  for (int trial = 0; trial < 200; ++trial) {
    ties += static_cast<int>(side_of(simulate(random, 1, 32), 1) == Side::too_close);
    caught += static_cast<int>(side_of(simulate(random, 0.8, 32), 1) == Side::below);
  }
  CHECK(ties >= 195);
  CHECK(caught == 200);
}

TEST_CASE("a verdict needs the whole interval to clear the threshold by two percent") {
  CHECK(side_of({1.1, 1.021, 1.2, 9}, 1) == Side::above);
  CHECK(side_of({1.1, 1.019, 1.2, 9}, 1) == Side::too_close);
  CHECK(side_of({0.9, 0.8, 0.981, 9}, 1) == Side::too_close);
  CHECK(side_of({0.9, 0.8, 0.979, 9}, 1) == Side::below);
}

TEST_CASE("the spread ignores outliers") {
  CHECK(relative_spread(std::vector<double>{1, 90, 100, 110, 5000}) == Approx(0.2));
}

}  // namespace
}  // namespace ringside

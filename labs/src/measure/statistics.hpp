// Paired comparisons and their 95% intervals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace ringside {

// Two processes of one program differ a little for as long as they live: their memory lies
// differently in the caches. No number of slices averages that out, so no verdict rests on less.
inline constexpr double kSmallestRealDifference = 0.02;

// One row's metric as a multiple of another's.
struct Ratio {
  double value = 1;
  double low = 1;  // The 95% interval.
  double high = 1;
  std::size_t pairs = 0;
};

// The geometric mean of a[i] / b[i], with Student's t interval on the logarithms. Pairs that have
// no positive ratio are left out. Returns nothing if fewer than two remain.
std::optional<Ratio> paired_ratio(std::span<const double> a, std::span<const double> b);

struct Difference {
  double value = 0;
  double margin = 0;  // Half of the 95% interval.
};

// The mean of a[i] - b[i], with Student's t interval. Returns nothing for fewer than two pairs.
std::optional<Difference> paired_difference(std::span<const double> a, std::span<const double> b);

enum class Side : std::uint8_t { below, too_close, above };

// Where the ratio stands, if its whole interval clears the threshold by kSmallestRealDifference.
Side side_of(const Ratio& ratio, double threshold);

// The 97.5th percentile of Student's t.
double t_critical(std::size_t degrees_of_freedom);

// Wilson's 95% interval for the share of trials that succeed.
std::pair<double, double> share_interval(std::size_t successes, std::size_t trials);

// The interquartile range as a share of the median.
double relative_spread(std::span<const double> values);

}  // namespace ringside

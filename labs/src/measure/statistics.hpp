// Paired comparisons and their 95% intervals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace ringside {

// Two processes of one program differ a little for as long as they live: their memory lies
// differently in the caches. No number of slices shows that, so every interval allows this for it.
// docs/method.md has the measurement.
inline constexpr double kProcessLuck = 0.02;
// Rows are equivalent if their whole interval is within this of 1.
inline constexpr double kEquivalent = 0.05;

// One row's metric as a multiple of another's.
struct Ratio {
  double value = 1;
  double low = 1;  // The 95% interval.
  double high = 1;
  std::size_t pairs = 0;
};

// A metric of one row, from any set of a run's blocks.
struct Estimate {
  double whole = 0;
  std::vector<double> without_block;  // By the block that is left out.
};

// The quotient of the two wholes, with a jackknife interval on its logarithm: the more the quotient
// moves when a block is left out of both rows, the wider. kProcessLuck is added as an independent
// error. Returns nothing for fewer than two blocks, or if a quotient is not a positive number.
std::optional<Ratio> paired_ratio(const Estimate& row, const Estimate& baseline);

// An amount per something, such as bytes per second, with the two kept apart so that they add up.
struct Fraction {
  double amount = 0;
  double per = 0;
};

// The sum of the amounts per the sum of the others. Each is a block.
Estimate pooled(std::span<const Fraction> blocks);

struct Difference {
  double value = 0;
  double margin = 0;  // Half of the 95% interval.
};

// The mean of a[i] - b[i], with Student's t interval. Returns nothing for fewer than two pairs.
std::optional<Difference> paired_difference(std::span<const double> a, std::span<const double> b);

enum class Side : std::uint8_t { below, too_close, above };

// Where the ratio stands, if its whole interval clears the threshold.
Side side_of(const Ratio& ratio, double threshold);

bool is_equivalent(const Ratio& ratio);

// The 97.5th percentile of Student's t.
double t_critical(std::size_t degrees_of_freedom);

// Wilson's 95% interval for the share of trials that succeed.
std::pair<double, double> share_interval(std::size_t successes, std::size_t trials);

// The interquartile range as a share of the median.
double relative_spread(std::span<const double> values);

}  // namespace ringside

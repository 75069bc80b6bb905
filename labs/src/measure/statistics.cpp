#include "measure/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace ringside {
namespace {

Difference mean_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, t_critical(values.size() - 1) * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace

double t_critical(std::size_t degrees_of_freedom) {
  constexpr std::array kFirst{12.706, 4.303, 3.182, 2.776, 2.571};
  if (degrees_of_freedom <= kFirst.size()) return kFirst.at(degrees_of_freedom - 1);
  // Fisher's expansion about the normal quantile, good to three decimals from here on.
  const double x = 1 / static_cast<double>(degrees_of_freedom);
  return 1.959964 + (x * (2.372271 + (x * (2.822499 + (x * (2.555850 + (x * 1.589534)))))));
}

std::optional<Ratio> paired_ratio(const Estimate& row, const Estimate& baseline) {
  const std::size_t blocks = row.without_block.size();
  if (blocks < 2 || baseline.without_block.size() != blocks) return std::nullopt;
  std::vector<double> logs(blocks);
  for (std::size_t i = 0; i < blocks; ++i)
    logs[i] = std::log(row.without_block[i] / baseline.without_block[i]);
  const double log = std::log(row.whole / baseline.whole);
  // Leaving one block in n out moves an average by 1 / (n - 1) of that block's own deviation.
  const double scatter = mean_of(logs).margin * static_cast<double>(blocks - 1);
  const double margin = std::hypot(scatter, kProcessLuck);
  if (!std::isfinite(log + margin)) return std::nullopt;
  return Ratio{std::exp(log), std::exp(log - margin), std::exp(log + margin), blocks};
}

Estimate pooled(std::span<const Fraction> blocks) {
  Fraction all;
  for (const Fraction& block : blocks) all = {all.amount + block.amount, all.per + block.per};
  Estimate estimate{.whole = all.amount / all.per};
  for (const Fraction& block : blocks)
    estimate.without_block.push_back((all.amount - block.amount) / (all.per - block.per));
  return estimate;
}

std::optional<Difference> paired_difference(std::span<const double> a, std::span<const double> b) {
  std::vector<double> differences;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (std::isfinite(a[i] - b[i])) differences.push_back(a[i] - b[i]);
  }
  if (differences.size() < 2) return std::nullopt;
  return mean_of(differences);
}

Side side_of(const Ratio& ratio, double threshold) {
  if (ratio.low > threshold) return Side::above;
  if (ratio.high < threshold) return Side::below;
  return Side::too_close;
}

bool is_equivalent(const Ratio& ratio) {
  return ratio.low >= 1 - kEquivalent && ratio.high <= 1 + kEquivalent;
}

std::pair<double, double> share_interval(std::size_t successes, std::size_t trials) {
  constexpr double kZ = 1.96;
  const auto n = static_cast<double>(trials);
  const auto hits = static_cast<double>(successes);
  const double middle = (hits + kZ * kZ / 2) / (n + kZ * kZ);
  const double margin = kZ * std::sqrt(hits * (n - hits) / n + kZ * kZ / 4) / (n + kZ * kZ);
  return {std::max(0.0, middle - margin), std::min(1.0, middle + margin)};
}

double relative_spread(std::span<const double> values) {
  if (values.empty()) return 0;
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const std::size_t last = sorted.size() - 1;
  return (sorted[last - (last / 4)] - sorted[last / 4]) / sorted[last / 2];
}

}  // namespace ringside

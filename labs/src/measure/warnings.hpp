// The checks that turn a doubtful measurement into a warning.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "measure/series.hpp"

namespace ringside {

struct Warning {
  std::string code;
  std::string message;
};

// What happened to the run's cores while it measured, each as a share of their time.
struct CoreShares {
  double others = 0;
  double stolen = 0;
  double throttled = 0;
};

// Reasons to read the results with care. A warning never changes a number.
std::vector<Warning> warnings_about(std::span<const Series> rows);
std::vector<Warning> warnings_about(const CoreShares& shares);

// Names the points of a sweep that rest on fewer requests than were offered.
std::optional<Warning> warning_about_steps(std::span<const std::vector<Series>> steps);

}  // namespace ringside

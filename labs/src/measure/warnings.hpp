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

}  // namespace ringside

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "measure/benchmark.hpp"
#include "measure/report.hpp"

// The method of the echo labs, for rows that time themselves.
namespace ringside {

// A row that is a function to time, and not a server.
struct TimedRow {
  std::string name;
  std::function<double(bool counted)> slice;  // Runs one, and returns its value.
  std::vector<double> values;                 // By round.
};

// After one slice each that is not counted, every row has one in each round, in shuffled order.
void run_interleaved(std::span<TimedRow> rows, unsigned rounds, const Placement& placement);

// Every other row against the first.
Json compare_with_first(std::span<const TimedRow> rows, std::string_view metric, Better better);

}  // namespace ringside

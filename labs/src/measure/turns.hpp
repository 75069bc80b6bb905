#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "measure/conductor.hpp"
#include "measure/report.hpp"

// The method of the echo labs, for rows that time themselves.
namespace ringside {

struct Contestant {
  std::string name;
  std::function<double(bool counted)> slice;  // Runs one, and returns its figure.
  std::vector<double> figures;                // By round.
};

// After one slice each that is not counted, every row has one in each round, in shuffled order.
void take_turns(std::span<Contestant> rows, unsigned rounds, const Placement& placement);

// Every other row against the first.
Json against_first(std::span<const Contestant> rows, std::string_view metric, Better better);

}  // namespace ringside

// The whole run of a lab that times echo servers.
#pragma once

#include <string>
#include <vector>

#include "lab/lab.hpp"
#include "lab/registry.hpp"
#include "measure/benchmark.hpp"

namespace ringside {

// Two rows to compare, by name.
struct Pairing {
  std::string row;
  std::string baseline;
};

inline RowSpec row_named(std::string_view server) {
  return {std::string(server), &find_server(server)};
}

// Measures echo servers against each other and writes the whole run. The parameters are conns,
// either duration_s or messages and, where the lab has them, payload_bytes, depth, mode and
// rate_per_s.
void run_echo_lab(const LabRun& run, std::span<const RowSpec> rows,
                  std::span<const Pairing> pairings,
                  Placement (*place)(std::span<const int>) = Placement::on);

}  // namespace ringside

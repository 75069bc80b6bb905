#include <array>
#include <vector>

#include "lab/echo_lab.hpp"

namespace ringside::labs {

void uring_ladder(const LabRun& run) {
  // Each rung, and the one that it changes. The tuned server leaves SQPOLL out.
  const std::array<Pairing, 7> steps{{
      {"uring-naive", "epoll"},
      {"uring-batched", "uring-naive"},
      {"uring-multishot", "uring-batched"},
      {"uring-registered", "uring-multishot"},
      {"uring-defer", "uring-registered"},
      {"uring-sqpoll", "uring-defer"},
      {"uring", "uring-defer"},
  }};
  std::vector<RowSpec> rungs{row_named("epoll")};
  std::vector<Pairing> pairings;
  for (const Pairing& step : steps) {
    rungs.push_back(row_named(step.row));
    pairings.push_back(step);
    if (step.baseline != "epoll") pairings.push_back({step.row, "epoll"});
  }
  run_echo_lab(run, rungs, pairings);
}

}  // namespace ringside::labs

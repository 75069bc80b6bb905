#include <vector>

#include "lab/echo_lab.hpp"

namespace ringside::labs {

void uring_ladder(const LabRun& run) {
  std::vector<RowSpec> rungs{row_named("epoll")};
  std::vector<Pairing> pairings;
  for (const char* name : {"uring-naive", "uring-batched", "uring-multishot", "uring-registered",
                           "uring-defer", "uring-sqpoll", "uring"}) {
    if (rungs.size() > 1) pairings.push_back({name, rungs.back().name});
    pairings.push_back({name, "epoll"});
    rungs.push_back(row_named(name, /*optional=*/true));
  }
  // The tuned server leaves SQPOLL out, so the rung that it builds on is the one before.
  pairings.push_back({"uring", "uring-defer"});
  run_echo_lab(run, rungs, pairings);
}

}  // namespace ringside::labs

#include <array>

#include "count.hpp"
#include "lab/echo_lab.hpp"

namespace ringside::labs {

void coroutines(const LabRun& run) {
  if (run.params.at("experiment") == "count") return count_characters(run);
  // Each against the row that makes the same requests of the kernel, and both levels against the
  // tuned server.
  const std::array<Pairing, 5> pairings{{
      {"coro", "uring"},
      {"coro-ring", "uring"},
      {"coro-ring", "uring-batched"},
      {"uring-callback", "uring-batched"},
      {"coro-http", "coro"},
  }};
  const std::array rows{row_named("uring"),         row_named("coro"),
                        row_named("uring-batched"), row_named("uring-callback"),
                        row_named("coro-ring"),     row_named("coro-http")};
  run_echo_lab(run, rows, pairings);
}

}  // namespace ringside::labs

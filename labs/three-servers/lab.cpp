#include <array>

#include "lab/echo_lab.hpp"

namespace ringside::labs {

void three_servers(const LabRun& run) {
  const std::array rows{row_named("grpc"), row_named("uring"), row_named("asio"),
                        row_named("epoll")};
  const std::array<Pairing, 4> pairings{{
      {"grpc", "epoll"},
      {"uring", "epoll"},
      {"asio", "epoll"},
      {"uring", "asio"},
  }};
  run_echo_lab(run, rows, pairings);
}

}  // namespace ringside::labs

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "coro_demos/count_file.hpp"
#include "coro_demos/host.hpp"

namespace ringside {

ExitCode count(const std::string& path) {
  std::vector<char> buffer(std::size_t{256} * 1024);
  const auto ring = coro_demos::make_ring({.sq_entries = 4, .cq_entries = 8});
  const auto counts = ring->run(path == "-" ? coro_demos::count_stream(STDIN_FILENO, buffer)
                                            : coro_demos::count_file(path, buffer));
  if (!counts) throw std::system_error(counts.error(), path);
  fmt::print("{} {} {}\n", counts->lines, counts->characters, counts->bytes);
  return kSuccess;
}

}  // namespace ringside

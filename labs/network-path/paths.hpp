// The network paths that the lab compares.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/lender.hpp"
#include "lab/lab.hpp"
#include "measure/benchmark.hpp"

namespace ringside::labs {

struct Path {
  std::string name;
  std::string unavailable;  // Why, if it is. The rest is then unset.
  Route route;
  bool has_helper = false;
  // The interface by which the client's packets leave, and a process in its namespace.
  std::string interface;
  int mtu = 0;
  pid_t namespace_pid = 0;

  [[nodiscard]] std::uint64_t sent_bytes() const;
};

using Lenders = std::map<std::string, Lender>;

// Every path, loopback first. Each has carried one connection, or says why it could not.
// Their routes borrow from `lenders`, which this fills.
std::vector<Path> find_paths(const LabRun& run, Lenders& lenders);

}  // namespace ringside::labs

// What every echo server must do. `ringside-lab check` runs these, for our servers and for yours.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "check/client.hpp"

namespace ringside {

// The server under test.
struct Subject {
  Endpoint endpoint;
  std::function<std::vector<pid_t>()> processes;
  Nanos patience;  // How long it may leave a client with no answer.
  unsigned clients_so_far = 0;
  std::string measured;  // What the present case has found, if it measures anything.

  CheckClient connect(const Pace& pace = {}) {
    return {endpoint, ++clients_so_far, patience, pace};
  }
};

struct Case {
  std::string_view id;
  std::string_view does;
  void (*run)(Subject&);    // Throws Misbehaviour.
  bool on_request = false;  // A correct server may fail it.
};

// From the simplest up, so that the first to fail says the most about the cause.
// With no ids, those that every server must pass. Throws UsageError for an unknown one.
std::vector<Case> choose_cases(std::span<const std::string> ids);

}  // namespace ringside

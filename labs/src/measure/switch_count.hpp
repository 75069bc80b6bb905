#pragma once

#include <cstdint>

#include "base/fd.hpp"

namespace ringside {

// The context switches of a child process whose threads come and go.
//
// /proc counts them by thread, and forgets a thread that has ended. getrusage keeps the total, but
// only a process can ask for its own. So a thread in the child sleeps until the parent asks.
class SwitchCount {
 public:
  // Before the fork.
  SwitchCount();

  // After it, each side calls its own.
  void answer_in_child();
  void ask_from_parent() { child_end_.reset(); }

  // Those since the last call. A child that does not answer in time has them counted in the next.
  std::uint64_t take();

 private:
  void read_answers();

  Fd parent_end_;
  Fd child_end_;
  std::uint64_t total_ = 0;
  std::uint64_t taken_ = 0;
};

}  // namespace ringside

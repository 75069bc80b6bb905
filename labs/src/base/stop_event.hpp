#pragma once

#include "base/fd.hpp"
#include "base/non_movable.hpp"

namespace ringside {

// A descriptor that turns readable on SIGTERM or SIGINT and stays so. Any number of event loops can
// watch it, because none reads it. One per process.
class StopEvent : NonMovable {
 public:
  StopEvent();
  ~StopEvent();

  [[nodiscard]] int fd() const { return event_.get(); }
  [[nodiscard]] bool is_set() const;
  void set() const;
  void wait() const;

 private:
  Fd event_;
};

}  // namespace ringside

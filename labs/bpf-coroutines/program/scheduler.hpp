#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "experiments.hpp"
#include "loader.hpp"
#include "task.hpp"

namespace ringside::bpf {

class Scheduler {
 public:
  // Adds the frame's map to the others, and loads every coroutine's programs.
  explicit Scheduler(Maps& maps);

  // Runs the task to its end. An exception from a user segment passes through.
  [[nodiscard]] Outcome run(Task task, Dispatch dispatch) const;

 private:
  struct Loaded {
    const embedded::Coroutine* code;
    Program dispatcher;
    std::vector<std::optional<Program>> segments;  // By index.

    [[nodiscard]] const Program& next_segment() const;
  };

  // Null for a coroutine with no kernel segment.
  [[nodiscard]] const Loaded* of_live_frame() const;

  std::vector<Loaded> coroutines_;
};

}  // namespace ringside::bpf

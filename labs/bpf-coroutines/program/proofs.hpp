// What a segment leaves behind. Each side leaves something that the other cannot.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "experiments.hpp"
#include "loader.hpp"

namespace ringside::bpf {

// The frozen map, as kernel/per_side.c writes it. No process can write it, not even root's.
struct Sealed {
  struct Step {
    std::uint64_t visits;
    std::uint64_t value;
  };
  std::array<Step, kSteps> steps;
  std::uint64_t reads;
};

// Adds the frozen map. `maps` must outlive every task.
void keep_proofs_in(Maps& maps);

Sealed read_sealed();

// Those left since the last call.
std::array<std::optional<UserProof>, kSteps> take_user_proofs();

}  // namespace ringside::bpf

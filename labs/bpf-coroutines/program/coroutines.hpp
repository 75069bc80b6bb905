#pragma once

#include <cstdint>

#include "task.hpp"

namespace ringside::bpf {

// Four segments, on alternating sides. Each changes the value and leaves proof of where it ran.
Task journey(std::uint64_t value);

// One multiplication and one addition for each resume.
Task spin(Side side, std::uint64_t value, std::uint64_t resumes);

// Reads words of a file through the ring in the map. Each word decides which is read next.
Task chase(Side side, std::uint64_t value, std::uint64_t reads);

}  // namespace ringside::bpf

// A function named per_side_* has two bodies: proofs.cpp has one and kernel/per_side.c the other.
extern "C" {
void per_side_leave_proof(std::uint64_t step, std::uint64_t value) noexcept;
void per_side_count_read() noexcept;
}

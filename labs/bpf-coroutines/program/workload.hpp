// The arithmetic of the timed rows. ringside-lab repeats it, to check every slice's result.
#pragma once

#include <cstdint>

namespace ringside::bpf {

// One step of a linear congruential generator: no step can be skipped or done twice unnoticed.
constexpr std::uint64_t scramble(std::uint64_t value) noexcept {
  return value * 6364136223846793005U + 1442695040888963407U;
}

// The file that is read has 2^17 words of 8 bytes.
inline constexpr unsigned kFileWordBits = 17;

constexpr std::uint64_t word_at(std::uint64_t index) noexcept { return scramble(~index) >> 7; }
constexpr std::uint64_t next_index(std::uint64_t value) noexcept {
  return value >> (64 - kFileWordBits);
}
constexpr std::uint64_t after_reading(std::uint64_t value, std::uint64_t word) noexcept {
  return scramble(value ^ word);
}

}  // namespace ringside::bpf

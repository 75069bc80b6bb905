#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace ringside {

inline constexpr std::size_t kMaxPayloadBytes = 65536;

// The bytes that the generator sends and expects back.
//
// Payloads are consecutive pieces of one endless pseudo-random stream, which each connection enters
// at a place of its own. So an echo that is changed, repeated, reordered or sent to the wrong
// connection fails the comparison, and no request has to be built or kept.
class Pattern {
 public:
  // A prime above the largest payload: successive payloads never line up with it.
  static constexpr std::size_t kPeriod = 65537;
  static constexpr std::size_t kMaxPieceBytes = 4 * kMaxPayloadBytes;

  static std::uint64_t start_of(unsigned connection) { return std::uint64_t{connection} * 7919; }

  static std::span<const char> piece(std::uint64_t position, std::size_t size) {
    static const std::vector<char> kBytes = generate();
    return std::span(kBytes).subspan(position % kPeriod, std::min(size, kMaxPieceBytes));
  }

  // For pieces of up to kMaxPieceBytes.
  static bool matches(std::uint64_t position, std::span<const char> bytes) {
    return std::ranges::equal(bytes, piece(position, bytes.size()));
  }

 private:
  static std::vector<char> generate() {
    std::vector<char> bytes(kPeriod + kMaxPieceBytes);
    std::minstd_rand random(kPeriod);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = i < kPeriod ? static_cast<char>(random() >> 8U) : bytes[i - kPeriod];
    }
    return bytes;
  }
};

}  // namespace ringside

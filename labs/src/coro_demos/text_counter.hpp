#pragma once

#include <cstdint>
#include <span>

namespace ringside::coro_demos {

struct TextCounts {
  std::uint64_t lines = 0;
  std::uint64_t characters = 0;
  std::uint64_t bytes = 0;

  bool operator==(const TextCounts&) const = default;
};

// Counts as `LC_ALL=C.UTF-8 wc -l -m -c` does with glibc, however the text is cut into pieces.
// A byte that belongs to no valid sequence is not a character.
class TextCounter {
 public:
  void add(std::span<const char> piece);
  [[nodiscard]] const TextCounts& counts() const { return counts_; }

 private:
  void add_byte(unsigned char byte);

  TextCounts counts_;
  // Of the sequence under way.
  unsigned missing_ = 0;
  std::uint32_t code_ = 0;
  std::uint32_t least_code_ = 0;
};

}  // namespace ringside::coro_demos

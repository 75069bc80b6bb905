#include "coro_demos/text_counter.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace ringside::coro_demos {
namespace {

constexpr std::uint64_t kEachByte = 0x0101010101010101;
constexpr std::uint64_t kHighBits = 0x80 * kEachByte;

// By a sequence's length: anything less has a shorter form, and is invalid in this one. glibc still
// reads the five- and six-byte forms that Unicode has dropped.
constexpr std::array<std::uint32_t, 7> kLeastCodes{0, 0, 0x80, 0x800, 0x10000, 0x200000, 0x4000000};

bool is_surrogate(std::uint32_t code) { return code >= 0xD800 && code <= 0xDFFF; }

// Of eight ASCII bytes. Adding 0x7F sets the high bit of every byte but a zero.
std::uint64_t newlines_in(std::uint64_t word) {
  const std::uint64_t marks = ~((word ^ ('\n' * kEachByte)) + (0x7F * kEachByte)) & kHighBits;
  return ((marks >> 7U) * kEachByte) >> 56U;
}

}  // namespace

void TextCounter::add(std::span<const char> piece) {
  counts_.bytes += piece.size();
  std::uint64_t word = 0;
  for (; piece.size() >= sizeof word; piece = piece.subspan(sizeof word)) {
    std::memcpy(&word, piece.data(), sizeof word);
    if ((word & kHighBits) == 0) {
      missing_ = 0;
      counts_.characters += sizeof word;
      counts_.lines += newlines_in(word);
    } else {
      for (const char byte : piece.first(sizeof word)) add_byte(byte);
    }
  }
  for (const char byte : piece) add_byte(byte);
}

void TextCounter::add_byte(unsigned char byte) {
  const auto length = static_cast<unsigned>(std::countl_one(byte));
  if (length == 1) {  // It continues a sequence, if there is one.
    if (missing_ == 0) return;
    code_ = code_ << 6U | (byte & 0x3FU);
    if (--missing_ == 0 && code_ >= least_code_ && !is_surrogate(code_)) ++counts_.characters;
    return;
  }
  missing_ = 0;
  if (length == 0) {
    ++counts_.characters;
    if (byte == '\n') ++counts_.lines;
  } else if (length < kLeastCodes.size()) {
    missing_ = length - 1;
    code_ = byte & (0x7FU >> length);
    least_code_ = kLeastCodes[length];
  }
}

}  // namespace ringside::coro_demos

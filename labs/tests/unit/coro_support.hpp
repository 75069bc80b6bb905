// For the tests of labs/coro. Inside a task use CHECK, since REQUIRE throws.
#pragma once

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <ringside/coro.hpp>
#include <string>

namespace ringside::coro {

using namespace std::chrono_literals;

// A timer that only a cancellation ends. No test depends on how fast anything is.
inline constexpr std::chrono::hours kNever{24};

// The closure outlives its coroutine, so the body may capture.
template <typename Body>
auto on_a_ring(const Body& body, const RingOptions& options = {.sq_entries = 8, .cq_entries = 16}) {
  return (*Ring::create(options))->run(body());
}

inline bool was_cancelled(const auto& result) {
  return result.error() == std::errc::operation_canceled;
}

// A trip through the kernel, which submits whatever is queued.
inline Task<> next_turn() { std::ignore = co_await operation(::io_uring_prep_nop); }

struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{-1, -1};
    CHECK(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    near = Descriptor(ends[0]);
    far = Descriptor(ends[1]);
  }

  Descriptor near;
  Descriptor far;
};

inline Task<std::string> recv_to_end(int socket) {
  std::string all;
  std::array<char, 4096> buffer{};
  while (true) {
    const auto size = co_await recv(socket, buffer);
    if (!size || *size == 0) co_return all;
    all.append(buffer.data(), *size);
  }
}

// No part of it repeats, so a piece that is lost, doubled or moved shows.
inline std::string numbered_text(std::size_t least_bytes) {
  std::string text;
  while (text.size() < least_bytes) text += std::to_string(text.size()) + ' ';
  return text;
}

}  // namespace ringside::coro

// What the servers and the load generator agree on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ringside {

enum class Protocol : std::uint8_t { tcp, grpc, http };

// Over HTTP: the limit on a message's head, and the body of every reply that succeeds.
inline constexpr std::size_t kMaxHeadBytes = 8192;
inline constexpr std::string_view kGreeting = "Hello, world!\n";

}  // namespace ringside

// As much HTTP/1 as a responder with one fixed reply needs. It does no I/O.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/protocol.hpp"

namespace ringside::coro_demos {

struct RequestHead {
  enum class Verdict : std::uint8_t {
    incomplete,
    ok,
    malformed,
    bad_host,
    bad_method,
    has_body,
    too_long,
    bad_version,
  };

  Verdict verdict = Verdict::incomplete;
  std::size_t size = 0;     // Of a head that is ok, with its blank line.
  bool keep_alive = false;  // Never after a refusal: where the next request begins is unknown.
  bool is_http_1_0 = false;
  bool wants_body = true;

  bool operator==(const RequestHead&) const = default;
};

// Reads the first request in `input`. A bad line is refused as soon as it has ended.
RequestHead parse_head(std::string_view input);

// Appends the greeting or the refusal. Once `output` has the capacity, this does not allocate.
void append_reply(std::string& output, const RequestHead& head);

}  // namespace ringside::coro_demos

// A keep-alive HTTP responder with one fixed reply.
#include <ringside/coro/timer.hpp>

#include "coro_demos/host.hpp"
#include "coro_demos/http_message.hpp"
#include "coro_demos/servers.hpp"
#include "telemetry/meters.hpp"

namespace ringside::coro_demos {
namespace {

constexpr Nanos kRequestTimeout = 60s;  // From one reply to the next, so idle time is included.
constexpr Nanos kLingerTimeout = 2s;
constexpr std::size_t kRepliesPerSendBytes = 16384;

// Turns a stream of requests, cut anywhere, into replies.
class HttpSession {
 public:
  // The bytes must stay valid until next_replies() has returned nothing.
  void feed(std::span<const char> bytes) {
    unread_ = {bytes.data(), bytes.size()};
    if (!unfinished_.empty()) unread_ = unfinished_.append(unread_);
  }

  // The replies to as many whole requests as fit in one send.
  std::string_view next_replies() {
    replies_.clear();
    while (open_ && replies_.size() < kRepliesPerSendBytes) {
      const RequestHead head = parse_head(unread_);
      if (head.verdict == RequestHead::Verdict::incomplete) break;
      meter::request(head.size);
      append_reply(replies_, head);
      unread_.remove_prefix(head.size);
      open_ = head.keep_alive;
    }
    if (open_ && replies_.empty()) unfinished_.assign(unread_);
    return replies_;
  }

  [[nodiscard]] bool is_open() const { return open_; }

 private:
  std::string_view unread_;
  std::string unfinished_;  // The start of a head. The parser's limit bounds it.
  std::string replies_;
  bool open_ = true;
};

// To close a socket with unread input sends a reset, which can destroy the reply ahead of it.
coro::Task<coro::Result<>> lingering_close(coro::Connection& client) {
  const auto half_closed = co_await coro::shutdown(client.socket());
  if (!half_closed) co_return half_closed;
  while (true) {
    const auto unwanted = co_await client.receive();
    if (!unwanted || unwanted->empty()) co_return unwanted.error();
  }
}

// region: respond
coro::Task<> respond(coro::Connection& client) {
  meter::connection();
  HttpSession session;
  while (session.is_open()) {
    const auto bytes = co_await client.receive();
    if (!bytes || bytes->empty()) co_return;
    session.feed(*bytes);
    for (std::string_view out; !(out = session.next_replies()).empty();) {
      const auto sent = co_await client.send(out);
      if (!sent) co_return;
      client.renew_time_limit();
    }
  }
  std::ignore = co_await coro::with_timeout(kLingerTimeout, lingering_close(client));
}
// endregion: respond

}  // namespace

void serve_http(const ServerContext& context) {
  host(context, respond,
       {.buffers = 1024, .buffer_bytes = 4096 + 64, .time_limit = kRequestTimeout});
}

}  // namespace ringside::coro_demos

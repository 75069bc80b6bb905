// HTTP/1.1 with keep-alive: a request is one GET, and its answer must be 200 with the greeting.
#include <fmt/format.h>

#include <charconv>
#include <vector>

#include "base/protocol.hpp"
#include "load/codec.hpp"

namespace ringside {
namespace {

std::string why_not_ok(std::string_view head) {
  constexpr std::string_view kVersion = "HTTP/1.1 ";
  if (!head.starts_with(kVersion)) return "the answer was not HTTP/1.1";
  const std::string_view digits = head.substr(kVersion.size(), 3);
  unsigned status = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), status);
  return fmt::format("the answer had HTTP status {}", status);
}

class HttpCodec final : public Codec {
 public:
  explicit HttpCodec(CodecSetup setup) : setup_(std::move(setup)), began_(setup_.max_in_flight) {
    const std::string request = "GET / HTTP/1.1\r\nHost: " + setup_.authority + "\r\n\r\n";
    request_bytes_ = request.size();
    for (unsigned i = 0; i < setup_.max_in_flight; ++i) requests_ += request;
  }

  void begin(Clock::time_point began, std::string_view /*traceparent*/) override {
    began_[begun_++ % began_.size()] = began;
  }

  std::span<const char> output() override {
    const auto rest = std::span(requests_).subspan(sent_bytes_ % request_bytes_);
    return rest.first(std::min<std::size_t>(rest.size(), (begun_ * request_bytes_) - sent_bytes_));
  }

  void sent(std::size_t bytes) override { sent_bytes_ += bytes; }

  Fault receive(std::span<const char> bytes) override {
    constexpr std::string_view kBlankLine = "\r\n\r\n";
    std::string_view rest = unread_.append(bytes.data(), bytes.size());
    while (!rest.empty()) {
      if (answered_ == begun_) return kUnaskedBytes;
      const std::size_t head = rest.find(kBlankLine);
      if (head == std::string_view::npos) break;
      if (!rest.starts_with("HTTP/1.1 200 ")) return why_not_ok(rest);
      const std::string_view body = rest.substr(head + kBlankLine.size(), kGreeting.size());
      if (!kGreeting.starts_with(body)) return "the answer was not coro-http's greeting";
      if (body.size() < kGreeting.size()) break;
      rest.remove_prefix(head + kBlankLine.size() + body.size());
      setup_.on_answer(began_[answered_++ % began_.size()], {});
    }
    unread_.erase(0, unread_.size() - rest.size());
    if (unread_.size() > kMaxHeadBytes) return "the answer's head was too long";
    return std::nullopt;
  }

 private:
  CodecSetup setup_;
  std::vector<Clock::time_point> began_;
  std::string requests_;  // As many as can be in flight. They are all alike.
  std::size_t request_bytes_ = 0;
  std::string unread_;
  std::uint64_t begun_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Codec> make_http_codec(CodecSetup setup) {
  return std::make_unique<HttpCodec>(std::move(setup));
}

}  // namespace ringside

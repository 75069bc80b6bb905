#include "coro_demos/http_message.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <optional>

namespace ringside::coro_demos {
namespace {

using Verdict = RequestHead::Verdict;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lowered(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return (lowered(c) >= 'a' && lowered(c) <= 'z') || is_digit(c) ||
           std::string_view("-!#$%&'*+.^_`|~").find(c) != std::string_view::npos;
  });
}

bool is_control(unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; }

bool is_word(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, lowered);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Takes what comes before the next separator, and the separator.
std::optional<std::string_view> take_until(std::string_view& text, char separator) {
  const std::size_t end = text.find(separator);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view before = text.substr(0, end);
  text.remove_prefix(end + 1);
  return before;
}

// Each step gives `incomplete` if it has no objection.
class HeadReader {
 public:
  Verdict read_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (std::ranges::any_of(line, is_control)) return Verdict::malformed;
    if (!begun_) return line.empty() ? Verdict::incomplete : read_request_line(line);
    if (!line.empty()) return read_field(line);
    return hosts_ == 1 || (hosts_ == 0 && is_http_1_0_) ? Verdict::ok : Verdict::bad_host;
  }

  [[nodiscard]] RequestHead head(Verdict verdict, std::size_t size) const {
    if (verdict != Verdict::ok) return {.verdict = verdict, .wants_body = wants_body_};
    const bool keep_alive = !says_close_ && (says_keep_alive_ || !is_http_1_0_);
    return {verdict, size, keep_alive, is_http_1_0_, wants_body_};
  }

 private:
  Verdict read_request_line(std::string_view rest) {
    begun_ = true;
    const std::string_view method = take_until(rest, ' ').value_or("");
    const std::string_view target = take_until(rest, ' ').value_or("");
    const bool has_version = rest.size() == 8 && rest.starts_with("HTTP/") && is_digit(rest[5]) &&
                             rest[6] == '.' && is_digit(rest[7]);
    if (!is_token(method) || target.empty() || !has_version) return Verdict::malformed;
    wants_body_ = method != "HEAD";
    if (rest[5] != '1') return Verdict::bad_version;
    is_http_1_0_ = rest[7] == '0';
    return method == "GET" || method == "HEAD" ? Verdict::incomplete : Verdict::bad_method;
  }

  Verdict read_field(std::string_view rest) {
    const std::string_view name = take_until(rest, ':').value_or("");
    if (!is_token(name)) return Verdict::malformed;
    if (is_word(name, "host")) {
      ++hosts_;
    } else if (is_word(name, "connection")) {
      while (const auto option = take_until(rest, ',')) note_option(*option);
      note_option(rest);
    } else if (is_word(name, "transfer-encoding")) {
      return Verdict::has_body;
    } else if (is_word(name, "content-length")) {
      const std::string_view length = trimmed(rest);
      if (length.empty() || !std::ranges::all_of(length, is_digit)) return Verdict::malformed;
      if (length.find_first_not_of('0') != std::string_view::npos) return Verdict::has_body;
    }
    return Verdict::incomplete;
  }

  void note_option(std::string_view option) {
    says_close_ |= is_word(trimmed(option), "close");
    says_keep_alive_ |= is_word(trimmed(option), "keep-alive");
  }

  bool begun_ = false;
  bool is_http_1_0_ = false;
  bool wants_body_ = true;
  bool says_close_ = false;
  bool says_keep_alive_ = false;
  unsigned hosts_ = 0;
};

struct Reply {
  std::string_view status;
  std::string_view body;
};

Reply reply_to(Verdict verdict) {
  switch (verdict) {
    case Verdict::ok:
      return {"200 OK", kGreeting};
    case Verdict::bad_host:
      return {"400 Bad Request", "Send exactly one Host field.\n"};
    case Verdict::bad_method:
      return {"405 Method Not Allowed\r\nAllow: GET, HEAD", "Only GET and HEAD are served.\n"};
    case Verdict::has_body:
      return {"413 Content Too Large", "A request may not have a body.\n"};
    case Verdict::too_long:
      static_assert(kMaxHeadBytes == 8192);
      return {"431 Request Header Fields Too Large", "A head may have 8192 bytes at most.\n"};
    case Verdict::bad_version:
      return {"505 HTTP Version Not Supported", "Only HTTP/1.0 and HTTP/1.1 are served.\n"};
    default:
      return {"400 Bad Request", "That is not a well-formed HTTP request.\n"};
  }
}

// Formatted once a second. The names are English because the program never sets a locale.
std::string_view http_date() {
  thread_local std::time_t second = 0;
  thread_local std::array<char, 32> text{};
  if (const std::time_t now = std::time(nullptr); now != second) {
    second = now;
    std::tm parts{};
    std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", ::gmtime_r(&now, &parts));
  }
  return text.data();
}

}  // namespace

RequestHead parse_head(std::string_view input) {
  const std::string_view window = input.substr(0, kMaxHeadBytes);
  std::string_view rest = window;
  HeadReader reader;
  while (const auto line = take_until(rest, '\n')) {
    const Verdict verdict = reader.read_line(*line);
    if (verdict != Verdict::incomplete) return reader.head(verdict, window.size() - rest.size());
  }
  if (window.size() == kMaxHeadBytes) return reader.head(Verdict::too_long, 0);
  return {};
}

void append_reply(std::string& output, const RequestHead& head) {
  const auto [status, body] = reply_to(head.verdict);
  output.append("HTTP/1.1 ").append(status).append("\r\nDate: ").append(http_date());
  output.append("\r\nContent-Type: text/plain\r\nContent-Length: ");
  output.append(std::to_string(body.size()));
  if (!head.keep_alive) output.append("\r\nConnection: close");
  if (head.keep_alive && head.is_http_1_0) output.append("\r\nConnection: keep-alive");
  output.append("\r\n\r\n");
  if (head.wants_body) output.append(body);
}

}  // namespace ringside::coro_demos

// Properties of the HTTP parser and of the character counter.
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <clocale>
#include <cwchar>
#include <random>

#include "coro_demos/http_message.hpp"
#include "coro_demos/text_counter.hpp"

namespace ringside::coro_demos {
namespace {

using Verdict = RequestHead::Verdict;

std::string_view one_of(std::mt19937& random, std::initializer_list<std::string_view> choices) {
  return std::data(choices)[random() % choices.size()];
}

// A well-formed request, and what it means.
std::pair<std::string, RequestHead> some_request(std::mt19937& random) {
  const std::string_view method = one_of(random, {"GET", "HEAD"});
  const std::string_view version = one_of(random, {"HTTP/1.0", "HTTP/1.1"});
  const std::string_view option =
      one_of(random, {"", "close", "Keep-Alive", "te ,\tCLOSE", "closed"});
  std::vector<std::string> fields{std::string(one_of(random, {"Host: a", "hOST:b", "Host:"}))};
  if (!option.empty()) fields.push_back("Connection: " + std::string(option));
  for (auto extra = random() % 4; extra > 0; --extra) {
    fields.emplace_back(one_of(random, {"Content-Length: 00", "X-Host: close", "A:\xC3\xA9:\t"}));
  }
  std::ranges::shuffle(fields, random);
  std::string text(one_of(random, {"", "\r\n"}));
  text.append(method).append(one_of(random, {" / ", " /a?b=c:d "})).append(version);
  fields.emplace_back();
  for (const std::string& field : fields) text.append(one_of(random, {"\r\n", "\n"})).append(field);
  text += "\r\n";
  const bool old = version == "HTTP/1.0";
  const bool closes = option == "close" || option.ends_with("CLOSE");
  const bool keep_alive = old ? option == "Keep-Alive" : !closes;
  return {text, {Verdict::ok, text.size(), keep_alive, old, method == "GET"}};
}

TEST_CASE("a well-formed request is understood at its last byte, whatever follows") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto [text, meaning] = some_request(random);
    CAPTURE(text);
    REQUIRE(parse_head(text) == meaning);
    REQUIRE(parse_head(text + some_request(random).first) == meaning);
    std::size_t size = 0;
    while (parse_head(std::string_view(text).substr(0, size)) == RequestHead{}) ++size;
    REQUIRE(size == text.size());
  }
}

TEST_CASE("the verdict on a damaged request does not depend on where the stream is cut") {
  std::mt19937 random(2);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = some_request(random).first;
    for (auto mutations = 1 + (random() % 3); mutations > 0; --mutations) {
      text.replace(random() % text.size(), random() % 3, random() % 2, static_cast<char>(random()));
    }
    CAPTURE(text);
    const RequestHead whole = parse_head(text);
    // A block of its own, so that the sanitizer sees a read beyond it.
    const std::vector<char> start(text.data(), text.data() + (random() % text.size()));
    const RequestHead early = parse_head({start.data(), start.size()});
    REQUIRE((early == RequestHead{} || early == whole));
    REQUIRE(whole.size <= text.size());
    REQUIRE((whole.verdict == Verdict::ok || !whole.keep_alive));
    refused += whole.verdict != Verdict::ok && whole.verdict != Verdict::incomplete ? 1 : 0;
  }
  CHECK(refused > 1000);
}

TEST_CASE("whatever could hide a second request is refused") {
  const std::string start = "GET / HTTP/1.1\r\nHost: a\r\n";
  for (const auto& [field, verdict] : std::initializer_list<std::pair<const char*, Verdict>>{
           {"Content-Length: 5", Verdict::has_body},
           {"Content-Length: 18446744073709551616", Verdict::has_body},
           {"transfer-encoding: chunked", Verdict::has_body},
           {"Content-Length: -0", Verdict::malformed},
           {"Content-Length: 0, 5", Verdict::malformed},
           {"Content-Length : 5", Verdict::malformed},
           {" Content-Length: 5", Verdict::malformed},
           {"A: b\rContent-Length: 5", Verdict::malformed},
           {"Host: b", Verdict::bad_host}}) {
    CAPTURE(field);
    CHECK(parse_head(start + field + "\r\n\r\n").verdict == verdict);
  }
}

TEST_CASE("a head may be exactly as long as the limit") {
  std::string text = "GET / HTTP/1.0\r\nA: \r\n\r\n";
  text.insert(text.find(':') + 1, kMaxHeadBytes - text.size(), 'x');
  CHECK(parse_head(text).size == kMaxHeadBytes);
  CHECK(parse_head(text.insert(text.find('x'), "x")).verdict == Verdict::too_long);
}

// As wc does it: by glibc's decoder, skipping a byte wherever that fails.
TextCounts counted_by_glibc(std::string_view text) {
  TextCounts counts{.lines = static_cast<std::uint64_t>(std::ranges::count(text, '\n')),
                    .bytes = text.size()};
  while (!text.empty()) {
    std::mbstate_t state{};
    const std::size_t size = std::mbrtowc(nullptr, text.data(), text.size(), &state);
    const bool valid = size <= text.size();
    counts.characters += valid ? 1 : 0;
    text.remove_prefix(valid && size > 0 ? size : 1);
  }
  return counts;
}

TEST_CASE("the counter agrees with glibc on any bytes, however they are cut") {
  const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (utf8 == nullptr) SKIP("this host has no C.UTF-8 locale");
  const locale_t before = ::uselocale(utf8);
  std::mt19937 random(3);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (auto parts = random() % 30; parts > 0; --parts) {
      // Each bound of each length, with a neighbour that is overlong or a surrogate.
      text +=
          one_of(random, {"\n", "plain\n\ntext\v\t", "µ", "→", "𝄞", "\x80", "\xBF", "\xC1", "\xC2",
                          "\xE0\x9F", "\xE0\xA0", "\xED\x9F", "\xED\xA0", "\xF0\x8F\x80",
                          "\xF4\x90\x80", "\xF8\x88\x80\x80", "\xFC\x84\x80\x80\x80", "\xFE"});
      if (random() % 2 == 0) text += static_cast<char>(random());
    }
    TextCounter counter;
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view piece = rest.substr(0, random() % 40);
      counter.add(piece);
      rest.remove_prefix(piece.size());
    }
    CAPTURE(trial);
    CHECK(counter.counts() == counted_by_glibc(text));
  }
  ::uselocale(before);
  ::freelocale(utf8);
}

}  // namespace
}  // namespace ringside::coro_demos

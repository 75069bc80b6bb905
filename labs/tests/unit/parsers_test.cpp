#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <regex>
#include <set>

#include "base/host.hpp"
#include "base/proc_net.hpp"
#include "lab/lab.hpp"
#include "load/codec.hpp"
#include "measure/series.hpp"
#include "uring/diagnosis.hpp"

namespace ringside {
namespace {

TEST_CASE("a setting is accepted exactly when it is a whole number within bounds") {
  const Json declared{{"n", {{"type", "int"}, {"min", 1}, {"max", 2000}, {"default", 64}}}};
  const std::string alphabet = "0001123456789-+. ex=";
  const std::regex digits("[0-9]+");
  std::mt19937 random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text(random() % (trial % 10 == 0 ? 25 : 6), ' ');
    for (char& letter : text) letter = alphabet[random() % alphabet.size()];
    const std::vector settings{"n=" + text};
    CAPTURE(text);
    if (std::regex_match(text, digits) && std::stod(text) >= 1 && std::stod(text) <= 2000) {
      REQUIRE(resolve_params(declared, settings)["n"] == std::stoi(text));
    } else {
      REQUIRE_THROWS_AS(resolve_params(declared, settings), UsageError);
    }
  }
}

TEST_CASE("a field is found by its whole key") {
  CHECK(find_field("cpu10 1 2\ncpu1 3 4\n", "cpu1") == "3 4");
  CHECK(find_field("Seccomp_filters:\t1\nSeccomp:\t2", "Seccomp") == "2");
  CHECK(find_field("model name\t: A CPU\n", "model name") == "A CPU");
  CHECK(find_field("a: 1\n", "b").empty());
}

TEST_CASE("every claim of every lab names a real metric") {
  // The labs that have these columns work them out themselves.
  const std::set<std::string> own{"mib_per_s", "resume_ns", "read_ns"};
  for (const Lab& lab : all_labs()) {
    const Json manifest = Json::parse(lab.manifest);
    for (const Json& claim : manifest.at("claims")) {
      if (!claim.contains("test")) continue;
      const std::string metric = claim.at("test").at("metric");
      if (!own.contains(metric)) CHECK_NOTHROW(describe_metric(metric));
    }
  }
}

TEST_CASE("a counter and an interface are found by their whole names, among others like them") {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> names{"eth1", "eth10", "veth1", "lo", "Drops", "ListenDrops"};
    std::ranges::shuffle(names, random);
    std::vector<std::uint64_t> values;
    std::string dev = "Inter-|   Receive  |  Transmit\n face |bytes packets|bytes packets\n";
    for (const std::string& name : names) {
      values.push_back(random() >> (random() % 64));
      // A long first number runs into the colon.
      dev += fmt::format("{:>6}:{:>8} 1 2 3 4 5 6 7 {} 9 0 0 0 0 0 0\n", name,
                         random() >> (random() % 64), values.back());
    }
    const std::string netstat = fmt::format("IpExt: Other\nIpExt: -1\nTcpExt: {}\nTcpExt: {}",
                                            fmt::join(names, " "), fmt::join(values, " "));
    for (std::size_t i = 0; i < names.size(); ++i) {
      REQUIRE(find_sent_bytes(dev, names[i]) == values[i]);
      REQUIRE(find_counter(netstat, names[i]) == values[i]);
    }
    REQUIRE(!find_sent_bytes(dev, "eth"));
    REQUIRE(!find_counter(netstat, "Listen"));
  }
}

TEST_CASE("sockets are counted by their state, and by a port at either end") {
  const std::string tcp =
      "  sl  local_address rem_address   st tx_queue\n"
      "   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000\n"
      "   1: 0100007F:1F90 0100007F:9C40 06 00000000:00000000\n"
      "   2: 0100007F:9C41 0100007F:1F90 06 00000000:00000000\n"
      "   3: 01001F90:9C42 0100007F:0050 06 00000000:00000000\n";
  CHECK(count_sockets(tcp, 6, 8080) == 2);
  CHECK(count_sockets(tcp, 10, 8080) == 1);
  CHECK(count_sockets(tcp, 8, 8080) == 0);
}

TEST_CASE("the TCP codec counts the echoes before the first wrong byte, however they are cut") {
  std::mt19937 random(4);
  for (unsigned trial = 0; trial < 300; ++trial) {
    const unsigned depth = 1 + (random() % 16);
    const std::size_t size = 1 + (random() % (trial % 2 == 0 ? 10 : 65536));
    std::vector<Clock::time_point> answered;
    const auto codec =
        make_tcp_codec({.connection = trial,
                        .max_in_flight = depth,
                        .payload_bytes = size,
                        .on_answer = [&](auto began, const Fault&) { answered.push_back(began); }});
    for (unsigned i = 0; i < depth; ++i) codec->begin(Clock::time_point(Nanos(i)), {});
    std::string wire;
    for (auto out = codec->output(); !out.empty(); out = codec->output()) {
      const std::size_t taken = 1 + (random() % out.size());
      wire.append(out.data(), taken);
      codec->sent(taken);
    }
    REQUIRE(wire.size() == depth * size);

    const std::size_t wrong = random() % (wire.size() * 2);
    if (wrong < wire.size()) wire[wrong] = static_cast<char>(~wire[wrong]);
    bool usable = true;
    for (std::span<const char> rest = wire; usable && !rest.empty();) {
      const std::size_t piece = 1 + (random() % rest.size());
      usable = !codec->receive(rest.first(piece));
      rest = rest.subspan(piece);
    }
    REQUIRE(usable == (wrong >= wire.size()));
    REQUIRE(answered.size() == std::min<std::size_t>(wrong / size, depth));
    for (std::size_t i = 0; i < answered.size(); ++i)
      REQUIRE(answered[i].time_since_epoch() == Nanos(i));
  }
}

TEST_CASE("the same errno is traced to different layers") {
  CHECK(diagnose(EPERM, {.sysctl = 0, .seccomp_filtered = true}).layer == "seccomp");
  CHECK(diagnose(EPERM, {.sysctl = 2, .sysctl_exempts_us = true, .seccomp_filtered = true}).layer ==
        "sysctl");
  CHECK(diagnose(EPERM, {.sysctl = 1}).layer == "sysctl");
  CHECK(diagnose(EPERM, {.sysctl = 1, .sysctl_exempts_us = true}).layer == "unknown");
  CHECK(diagnose(ENOSYS, {.sysctl = 2, .seccomp_filtered = true}).layer == "seccomp");
  CHECK(diagnose(ENOSYS, {}).layer == "kernel");
  CHECK(diagnose(EINVAL, {.seccomp_filtered = true}).layer == "kernel");
  CHECK(diagnose(EACCES, {.seccomp_filtered = true}).layer == "selinux");
  CHECK(diagnose(ENOMEM, {.seccomp_filtered = true}).layer == "memlock");
}

}  // namespace
}  // namespace ringside

// Tasks, groups, timers and cancellation.
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <functional>
#include <memory>
#include <random>

#include "coro_support.hpp"

namespace ringside::coro {
namespace {

Task<int> constant(int value) { co_return value; }

Task<int> depth_of(int levels) {
  if (levels == 0) co_return 0;
  const int below = co_await depth_of(levels - 1);
  co_return below + 1;
}

// The token's use count says whether the frame still exists.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
Task<> sleep_holding(std::shared_ptr<int> cancellations, std::chrono::nanoseconds time) {
  const Result<> slept = co_await sleep_for(time);
  if (was_cancelled(slept)) ++*cancellations;
}

TEST_CASE("a task does nothing until it is started, and one that never is frees its frame") {
  const auto token = std::make_shared<int>(0);
  {
    // With no ring on this thread, to start it would end the program.
    const Task<> unstarted = sleep_holding(token, kNever);
    CHECK(token.use_count() == 2);
  }
  CHECK(token.use_count() == 1);
}

TEST_CASE("a task returns a value that can only be moved") {
  CHECK(*on_a_ring([]() -> Task<std::unique_ptr<int>> { co_return std::make_unique<int>(7); }) ==
        7);
}

// In this build a transfer is a call, so either would overflow the stack if nothing unwound it.
TEST_CASE("neither a long loop of awaits nor a deep chain of them grows the stack") {
  constexpr int kMany = 200'000;
  const int sum = on_a_ring([]() -> Task<int> {
    int total = 0;
    for (int i = 0; i < kMany; ++i) total += co_await constant(1);
    co_return total;
  });
  CHECK(sum == kMany);
  CHECK(on_a_ring([] { return depth_of(kMany); }) == kMany);
}

TEST_CASE("spawned tasks overlap, however small the queues, and each is freed as it ends") {
  constexpr int kTasks = 500;
  const auto token = std::make_shared<int>(0);
  const auto body = [&]() -> Task<> {
    TaskGroup slow;
    TaskGroup quick;
    for (int i = 0; i < kTasks; ++i) {
      slow.spawn(sleep_holding(token, kNever));
      quick.spawn(sleep_holding(token, 0s));
    }
    CHECK(Ring::current().in_flight() == 0);
    const Result<> joined = co_await quick.join();
    CHECK(joined);
    CHECK(Ring::current().in_flight() == kTasks);
    CHECK(token.use_count() == 1 + kTasks);
    slow.cancel();
    slow.spawn(sleep_holding(token, kNever));  // A cancelled group stays so.
    std::ignore = co_await slow.join();
  };
  on_a_ring(body, {.sq_entries = 2, .cq_entries = 4});
  CHECK(*token == kTasks + 1);
  CHECK(token.use_count() == 1);
}

TEST_CASE("when_all runs its parts together, and gives every outcome in their order") {
  on_a_ring([]() -> Task<> {
    const SocketPair pair;
    std::array<char, 8> buffer{};
    // One after another, the receive would wait for ever.
    const auto [received, failed, nothing, sent] =
        co_await when_all(recv(pair.near.get(), buffer), fsync(-1), next_turn(),
                          send(pair.far.get(), std::string_view("abc")));
    CHECK(std::string_view(buffer.data(), *received) == "abc");
    CHECK(failed.error() == std::errc::bad_file_descriptor);
    CHECK(*sent == 3);

    std::vector<Task<int>> tasks;
    for (const int levels : {300, 0, 100}) tasks.push_back(depth_of(levels));
    const std::vector<int> depths = co_await when_all(std::move(tasks));
    CHECK(depths == std::vector{300, 0, 100});
    const std::vector<int> none = co_await when_all(std::vector<Task<int>>());
    CHECK(none.empty());
  });
}

TEST_CASE("when_any cancels the others, and waits for them") {
  on_a_ring([]() -> Task<> {
    const auto race = co_await when_any(sleep_for(kNever), sleep_for(1ms));
    CHECK(race.first == 1);
    CHECK(was_cancelled(std::get<0>(race.outcomes)));
    CHECK(std::get<1>(race.outcomes));
    CHECK(Ring::current().in_flight() == 0);
  });
}

TEST_CASE("a timer is never early, and one in the past succeeds") {
  on_a_ring([]() -> Task<> {
    const auto start = std::chrono::steady_clock::now();
    const Result<> relative = co_await sleep_for(3ms);
    CHECK(std::chrono::steady_clock::now() >= start + 3ms);
    const Result<> absolute = co_await sleep_until(start + 8ms);
    CHECK(std::chrono::steady_clock::now() >= start + 8ms);
    const Result<> past = co_await sleep_for(-1s);
    CHECK((relative && absolute && past));
  });
}

Task<Result<>> sleep_within(std::chrono::nanoseconds limit) {
  co_return co_await with_timeout(limit, sleep_for(kNever));
}

TEST_CASE("a time-out is told apart from an error and from a cancellation") {
  on_a_ring([]() -> Task<> {
    const Result<> failed = co_await with_timeout(kNever, fsync(-1));
    CHECK(failed.error() == std::errc::bad_file_descriptor);
    const Result<> inner = co_await with_timeout(kNever, sleep_within(1ms));
    CHECK(inner.error() == std::errc::timed_out);
    const Result<> outer = co_await with_timeout(1ms, sleep_within(kNever));
    CHECK(outer.error() == std::errc::timed_out);
    const auto race = co_await when_any(sleep_within(kNever), next_turn());
    CHECK(was_cancelled(std::get<0>(race.outcomes)));
  });
}

Task<> go_on_after_cancellation(SocketPair& pair) {
  const Result<> slept = co_await sleep_for(kNever);
  const auto sent = co_await send(pair.near.get(), std::string_view("late"));
  const Result<> all_sent = co_await send_all(pair.near.get(), std::string_view("late"));
  const Result<> closed = co_await close(std::move(pair.near));
  CHECK((was_cancelled(slept) && was_cancelled(sent) && was_cancelled(all_sent)));
  CHECK(closed);
}

TEST_CASE("a cancelled task starts no further operation, except to close") {
  on_a_ring([]() -> Task<> {
    SocketPair pair;
    co_await when_any(go_on_after_cancellation(pair), next_turn());
    const std::string arrived = co_await recv_to_end(pair.far.get());
    CHECK(arrived.empty());
  });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
Task<> recv_into_own_frame(int socket, std::string& received, std::shared_ptr<int> /*token*/) {
  std::array<char, 8> buffer{};
  const auto size = co_await recv(socket, buffer);
  if (size) received.append(buffer.data(), *size);
}

// The sanitizer cannot see the kernel write, so this follows the frame and every byte instead.
TEST_CASE("a frame outlives its operation, and no byte is lost, however a cancellation races") {
  on_a_ring([]() -> Task<> {
    const SocketPair pair;
    const auto token = std::make_shared<int>(0);
    std::mt19937 random(1);
    std::string sent;
    std::string received;
    int freed_early = 0;
    for (int round = 0; round < 2000; ++round) {
      TaskGroup group;
      group.spawn(recv_into_own_frame(pair.near.get(), received, token));
      std::array steps{'c', 's', 't', 't'};
      std::ranges::shuffle(steps, random);
      for (const char step : std::span(steps).first(1 + (random() % steps.size()))) {
        if (step == 'c') group.cancel();
        if (step == 't') co_await next_turn();
        if (step == 's') {
          sent.push_back(static_cast<char>(random()));
          if (::write(pair.far.get(), &sent.back(), 1) != 1) sent.pop_back();
        }
        if (Ring::current().in_flight() > 0 && token.use_count() == 1) ++freed_early;
      }
      group.cancel();
      std::ignore = co_await group.join();
      if (Ring::current().in_flight() > 0) ++freed_early;
    }
    CHECK(freed_early == 0);
    CHECK(token.use_count() == 1);
    CHECK(received.size() > 100);
    ::shutdown(pair.far.get(), SHUT_WR);
    received += co_await recv_to_end(pair.near.get());
    CHECK(received == sent);
  });
}

// What a child process writes before it aborts, or nothing if it ends in any other way.
std::string abort_message(const std::function<Task<>()>& body) {
  SocketPair pair;
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_DUMPABLE, 0);
    std::signal(SIGABRT, SIG_DFL);
    ::dup2(pair.far.get(), STDERR_FILENO);
    on_a_ring(body);
    std::_Exit(0);
  }
  pair.far = {};
  const std::string words = on_a_ring([&] { return recv_to_end(pair.near.get()); });
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? words : "";
}

TEST_CASE("to free a frame with an operation in flight ends the program, and says why") {
  CHECK(abort_message([]() -> Task<> {
          TaskGroup group;
          group.spawn(sleep_holding(nullptr, kNever));
          co_await next_turn();
        }) == "ringside::coro: a TaskGroup was destroyed before it was joined\n");
  CHECK(abort_message([]() -> Task<> {
          Task<> sleeper = sleep_holding(nullptr, kNever);
          const auto await_it = [&]() -> Task<> { co_await sleeper; };
          TaskGroup group;
          group.spawn(await_it());
          co_await next_turn();
          sleeper = next_turn();
        }) == "ringside::coro: a task was destroyed while it was running\n");
}

TEST_CASE("so do a second start, the value of a failure, and a wait that nothing can end") {
  CHECK(abort_message([]() -> Task<> {
          Task<int> once = constant(1);
          co_await once;
          co_await once;
        }) == "ringside::coro: a task was started twice, or after it was moved from\n");
  CHECK(abort_message([]() -> Task<> {
          const auto socket = co_await accept(-1);
          std::ignore = socket->get();
        }) == "ringside::coro: the value of a failed Result was used\n");
  CHECK(abort_message([]() -> Task<> { co_await std::suspend_always(); }) ==
        "ringside::coro: deadlock: every task waits, and nothing is in flight\n");
}

}  // namespace
}  // namespace ringside::coro

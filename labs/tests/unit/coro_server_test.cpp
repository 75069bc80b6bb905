// What the conformance suite cannot reach from outside: threads, limits and unusual handlers.
#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "coro_support.hpp"

namespace ringside::coro {
namespace {

// A server on threads of its own. Its listeners queue clients until those are ready.
class Serving {
 public:
  explicit Serving(TcpServer::Handler handler, ServerOptions options = {}, unsigned threads = 1)
      : server_(*TcpServer::listen(*Address::parse("127.0.0.1", 0), threads)) {
    options.ring = {.sq_entries = 8, .cq_entries = 16};
    options.buffers = 2;
    options.buffer_bytes = 64;
    options.drain_timeout = 0s;
    thread_ = std::jthread(
        [this, options, handler = std::move(handler)] { result_ = server_.run(handler, options); });
  }
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;
  ~Serving() { server_.stop(); }

  [[nodiscard]] Address address() const { return server_.address(); }

  Result<> stop() {
    server_.stop();
    thread_.join();
    return result_;
  }

 private:
  TcpServer server_;
  Result<> result_;
  std::jthread thread_;
};

Task<> echo_back(Connection& client) {
  while (true) {
    const auto bytes = co_await client.receive();
    if (!bytes || bytes->empty()) co_return;
    std::ignore = co_await client.send(*bytes);
  }
}

Task<> write_and_end(int socket, std::string_view text) {
  std::ignore = co_await send_all(socket, text);
  std::ignore = co_await shutdown(socket);
}

Task<std::string> answer_to(Address server, std::string text) {
  const auto socket = co_await connect(server);
  auto both = co_await when_all(write_and_end(socket->get(), text), recv_to_end(socket->get()));
  co_return std::get<1>(std::move(both));
}

// Returns once the server has answered a byte, and so has a handler running.
Task<Descriptor> greeted_by(Address server) {
  auto socket = co_await connect(server);
  std::array<char, 1> byte{'!'};
  std::ignore = co_await send(socket->get(), byte);
  const auto size = co_await recv(socket->get(), byte);
  CHECK(*size == 1);
  co_return std::move(*socket);
}

TEST_CASE("each thread of a server has its own ring, and keeps its connections") {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::set<const Ring*> rings;
  const auto handler = [&](Connection& client) -> Task<> {
    const Ring* ring = &Ring::current();
    co_await echo_back(client);
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    rings.insert(ring == &Ring::current() ? ring : nullptr);
  };
  Serving serving(handler, {}, 3);
  // The kernel hashes them. It misses one of three listeners once in 10^17 runs.
  std::vector<std::string> texts(100);
  std::vector<Task<std::string>> clients;
  for (std::string& text : texts) {
    text = std::to_string(clients.size());
    clients.push_back(answer_to(serving.address(), text));
  }
  CHECK(on_a_ring([&] { return when_all(std::move(clients)); }) == texts);
  CHECK(serving.stop());
  CHECK(threads.size() == 3);
  CHECK(rings.size() == 3);
}

TEST_CASE("handlers that sit on every buffer starve nobody, and a stop cancels them") {
  std::atomic<int> cancelled = 0;
  Serving serving([&](Connection& client) -> Task<> {
    const auto bytes = co_await client.receive();
    const bool sits = bytes->front() == '!';
    std::ignore = co_await client.send(*bytes);
    if (!sits) co_return co_await echo_back(client);
    const Result<> slept = co_await sleep_for(kNever);
    if (was_cancelled(slept)) ++cancelled;
  });
  on_a_ring([&]() -> Task<> {
    const auto sitters =
        co_await when_all(greeted_by(serving.address()), greeted_by(serving.address()));
    const std::string text = numbered_text(100'000);
    const std::string echoed = co_await answer_to(serving.address(), text);
    CHECK((echoed == text));
    CHECK(serving.stop());
    const std::string after = co_await recv_to_end(std::get<0>(sitters).get());
    CHECK(after.empty());
  });
  CHECK(cancelled == 2);
}

TEST_CASE("receives that time out lose nothing") {
  Serving serving([](Connection& client) -> Task<> {
    // The client is silent until it has heard of a time-out.
    const auto silence = co_await with_timeout(1ms, client.receive());
    if (silence.error() != std::errc::timed_out) co_return;
    std::ignore = co_await client.send(std::string_view("?"));
    while (true) {
      const auto bytes = co_await with_timeout(0s, client.receive());
      if (bytes.error() == std::errc::timed_out) continue;
      if (!bytes || bytes->empty()) co_return;
      std::ignore = co_await client.send(*bytes);
    }
  });
  on_a_ring([&]() -> Task<> {
    const auto socket = co_await connect(serving.address());
    std::ignore = co_await readable(socket->get());
    const std::string text = numbered_text(50'000);
    const auto both =
        co_await when_all(write_and_end(socket->get(), text), recv_to_end(socket->get()));
    CHECK((std::get<1>(both) == "?" + text));
  });
}

TEST_CASE("a handler is cancelled when its time is up, counted from its last renewal") {
  using Clock = std::chrono::steady_clock;
  constexpr auto kLimit = 20ms;
  Clock::duration lived{};
  const auto handler = [&](Connection& client) -> Task<> {
    Clock::time_point renewed = Clock::now();
    client.renew_time_limit();
    const Result<> slept = co_await sleep_for(kLimit / 4);
    // On a stalled host the limit may pass first, and then nothing can be renewed.
    if (slept && Clock::now() - renewed < kLimit / 2) {
      renewed = Clock::now();
      client.renew_time_limit();
    }
    const auto bytes = co_await client.receive();
    if (was_cancelled(bytes)) lived = Clock::now() - renewed;
  };
  Serving serving(handler, {.time_limit = kLimit});
  on_a_ring([&]() -> Task<> {
    const auto socket = co_await connect(serving.address());
    co_await recv_to_end(socket->get());
  });
  CHECK(serving.stop());
  CHECK(lived >= kLimit);
}

TEST_CASE("a server refuses bad options before it says that it is ready, and runs once") {
  const Address address = *Address::parse("127.0.0.1", 0);
  CHECK(TcpServer::listen(address, 0).error() == std::errc::invalid_argument);
  for (const ServerOptions& options :
       {ServerOptions{.buffers = 3}, {.buffer_bytes = 0}, {.ring = {.sq_entries = 0}}}) {
    auto server = TcpServer::listen(address, 2);
    bool ready = false;
    CHECK(server->run(echo_back, options, [&] { ready = true; }).error() ==
          std::errc::invalid_argument);
    CHECK(!ready);
    CHECK(server->run(echo_back).error() == std::errc::invalid_argument);
  }
}

}  // namespace
}  // namespace ringside::coro

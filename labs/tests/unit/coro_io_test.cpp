// Files and sockets, an operation at a time.
#include <sys/stat.h>

#include <filesystem>

#include "coro_support.hpp"

namespace ringside::coro {
namespace {

struct ScratchFolder {
  ScratchFolder() { CHECK(::mkdtemp(path.data()) != nullptr); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "ringside-coro-XXXXXX";
};

TEST_CASE("a file is created, written, synced, closed and read back") {
  const ScratchFolder folder;
  const std::string path = folder.path + "/file";
  on_a_ring([&]() -> Task<> {
    const auto missing = co_await open(path, O_RDONLY);
    CHECK(missing.error() == std::errc::no_such_file_or_directory);

    auto file = co_await open(path, O_WRONLY | O_CREAT, 0600);
    const int number = file->get();
    CHECK(::fcntl(number, F_GETFD) == FD_CLOEXEC);
    const auto first = co_await write(number, std::string_view("one "));
    const auto placed = co_await write(number, std::string_view("O"), 0);
    const auto second = co_await write(number, std::string_view("two"));
    CHECK((*first == 4 && *placed == 1 && *second == 3));
    const Result<> synced = co_await fsync(number);
    const Result<> closed = co_await close(std::move(*file));
    CHECK((synced && closed));
    CHECK(::fcntl(number, F_GETFD) == -1);

    const auto again = co_await open(path, O_RDONLY | O_NONBLOCK);
    std::array<char, 16> buffer{};
    const auto tail = co_await read(again->get(), buffer, 4);
    CHECK(std::string_view(buffer.data(), *tail) == "two");
    const auto whole = co_await read(again->get(), buffer);
    CHECK(std::string_view(buffer.data(), *whole) == "One two");
    const auto end = co_await read(again->get(), buffer);
    CHECK(*end == 0);
    const auto refused = co_await write(again->get(), buffer);
    CHECK(refused.error() == std::errc::bad_file_descriptor);
  });
  using std::filesystem::perms;
  CHECK(std::filesystem::status(path).permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE("to open a FIFO waits for its other end, and that wait can be cancelled") {
  const ScratchFolder folder;
  const std::string path = folder.path + "/fifo";
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  on_a_ring([&]() -> Task<> {
    const auto alone = co_await with_timeout(10ms, open(path, O_RDONLY));
    CHECK(alone.error() == std::errc::timed_out);
    const auto [reader, writer] = co_await when_all(open(path, O_RDONLY), open(path, O_WRONLY));
    CHECK((reader && writer));
  });
}

Task<> send_and_end(int socket, std::string_view text) {
  const Result<> sent = co_await send_all(socket, text);
  const Result<> ended = co_await shutdown(socket);
  CHECK((sent && ended));
}

TEST_CASE("a connection carries more than its buffers hold, in order") {
  on_a_ring([]() -> Task<> {
    const auto listener = listen(*Address::parse("127.0.0.1", 0));
    const auto unvisited = co_await with_timeout(1ms, accept_retrying(listener->get()));
    CHECK(unvisited.error() == std::errc::timed_out);

    const auto [server, client] =
        co_await when_all(accept(listener->get()), connect(*Address::local_of(listener->get())));
    CHECK(Address::peer_of(server->get())->port() == Address::local_of(client->get())->port());
    const int small = 65536;
    ::setsockopt(client->get(), SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
    const std::string text = numbered_text(1'000'000);
    const auto both =
        co_await when_all(send_and_end(client->get(), text), recv_to_end(server->get()));
    CHECK((std::get<1>(both) == text));
  });
}

TEST_CASE("a refusal, a peer that does not read and one that has gone are all values") {
  on_a_ring([]() -> Task<> {
    // Bound and not listening, so that nobody else can have the port.
    const Descriptor holder(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const Address any_port = *Address::parse("127.0.0.1", 0);
    CHECK(::bind(holder.get(), any_port.data(), any_port.size()) == 0);
    const auto refused = co_await connect(*Address::local_of(holder.get()));
    CHECK(refused.error() == std::errc::connection_refused);
    const auto not_listening = co_await accept_retrying(holder.get());
    CHECK(not_listening.error() == std::errc::invalid_argument);

    SocketPair pair;
    const int small = 4096;
    ::setsockopt(pair.near.get(), SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
    const std::string text(1'000'000, 'x');
    const Result<> stuck = co_await with_timeout(1ms, send_all(pair.near.get(), text));
    CHECK(stuck.error() == std::errc::timed_out);
    pair.far = {};
    const Result<> gone = co_await send_all(pair.near.get(), text);
    CHECK((gone.error() == std::errc::broken_pipe || gone.error() == std::errc::connection_reset));
  });
}

TEST_CASE("an address is numeric, and of either family") {
  for (const char* host : {"127.0.0.1", "::1"}) {
    const auto address = Address::parse(host, 8080);
    CHECK(address->host() == host);
    CHECK(address->port() == 8080);
  }
  for (const char* host : {"", "localhost", "127.0.0", "127.0.0.256", "[::1]"}) {
    CHECK(Address::parse(host, 1).error() == std::errc::invalid_argument);
  }
}

}  // namespace
}  // namespace ringside::coro

#include "check/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/host.hpp"
#include "base/non_movable.hpp"
#include "check/syscall_count.hpp"

namespace ringside {
namespace {

constexpr std::size_t kShortBytes = 32;  // Enough to tell whose they are.
constexpr unsigned kBurstClients = 900;  // Under the 1,024 descriptors that select() can watch.

// While the server is stopped, whatever the clients do piles up for its next turn.
class Paused : NonMovable {
 public:
  explicit Paused(Subject& server) : server_(server) { signal(SIGSTOP); }
  ~Paused() { signal(SIGCONT); }

 private:
  void signal(int number) const {
    for (const pid_t pid : server_.processes()) ::kill(pid, number);
  }

  Subject& server_;
};

CheckClient served_client(Subject& server, const Pace& pace = {}) {
  CheckClient client = server.connect(pace);
  converse(client.will_send(kShortBytes));
  return client;
}

void one_message(Subject& server) { served_client(server); }

void many_messages(Subject& server) {
  CheckClient client = served_client(server);
  for (int i = 0; i < 1000; ++i) converse(client.will_send(kShortBytes));
}

void two_clients(Subject& server) {
  CheckClient first = served_client(server);
  served_client(server);
  converse(first.will_send(kShortBytes));
}

void hang_up(Subject& server) { converse(served_client(server).will_half_close()); }

void slow_reader(Subject& server) {
  CheckClient hoarder = server.connect();
  // Twice, since the moment at which a socket fills may fall between two of the server's sends.
  for (int turn = 0; turn < 2; ++turn) {
    hoarder.flood();
    converse(hoarder);
  }
}

void bystander(Subject& server) {
  CheckClient hoarder = server.connect();
  hoarder.flood();
  served_client(server);
  hoarder.reset();
}

void half_close(Subject& server) {
  CheckClient client = server.connect();
  client.flood();
  converse(client.will_half_close());
}

void sizes(Subject& server) {
  CheckClient client = server.connect({.largest_write = 262144});
  converse(client.will_send(1));
  for (const std::size_t edge : {512, 2048, 4096, 65536, 65600, 131072, 262144}) {
    for (const std::size_t size : {edge - 1, edge, edge + 1}) converse(client.will_send(size));
  }
}

void streams(Subject& server) {
  std::vector<CheckClient> clients;
  for (int i = 0; i < 12; ++i) {
    const Pace pace{.uneven = true, .receive_buffer_bytes = i % 2 == 0 ? 16384 : 0};
    clients.push_back(served_client(server, pace));
    clients.back().will_send(524288).will_half_close();
  }
  converse(clients);
}

void burst(Subject& server) {
  require_files_for(kBurstClients, 1);
  std::vector<CheckClient> clients;
  while (clients.size() < kBurstClients) clients.push_back(served_client(server));
  for (int turn = 0; turn < 2; ++turn) {
    {
      const Paused paused(server);
      for (CheckClient& client : clients) client.will_send(kShortBytes).push();
    }
    converse(clients);
  }
  for (CheckClient& client : clients) client.will_half_close();
  converse(clients);
}

void departures(Subject& server) {
  CheckClient stayer = served_client(server);
  for (int turn = 0; turn < 10; ++turn) {
    for (const std::size_t size : {0, 1, 5000, 100'000}) {
      CheckClient client = server.connect();
      client.will_send(size).push();
      client.reset();
      served_client(server);  // It is likely to get the same descriptor.
    }
  }
  // After an orderly close, the server's first send draws a reset, and its second gets EPIPE. On a
  // busy host it may not come to a second, so there are several tries.
  for (int attempt = 0; attempt < 5; ++attempt) {
    CheckClient leaver = served_client(server);
    {
      const Paused paused(server);
      leaver.will_send(100'000).push();
      leaver.close();
    }
    for (int turn = 0; turn < 40; ++turn) converse(stayer.will_send(kShortBytes));
  }
}

void batching(Subject& server) {
  constexpr unsigned kClients = 400;
  constexpr double kMostPerEcho = 0.1;
  std::vector<CheckClient> clients;
  while (clients.size() < kClients) clients.push_back(served_client(server));
  const std::vector<pid_t> processes = server.processes();
  if (processes.size() != 1) throw std::runtime_error("This case needs a server of one process.");
  const auto all_send = [&] {
    for (CheckClient& client : clients) client.will_send(kShortBytes).push();
  };
  const std::uint64_t calls = count_syscalls(processes[0], all_send, [&] { converse(clients); });
  const double per_echo = static_cast<double>(calls) / kClients;
  server.measured = fmt::format("It made {} system calls for {} echoes, which is {:.2f} for each.",
                                calls, kClients, per_echo);
  if (per_echo >= kMostPerEcho) throw Misbehaviour(Symptom::wasteful, server.measured);
}

constexpr auto kCases = std::to_array<Case>({
    {"one-message", "A client sends one short message.", one_message},
    {"many-messages", "It sends a thousand, one at a time.", many_messages},
    {"two-clients", "A second client comes while the first is connected.", two_clients},
    {"hang-up", "A client closes its sending side.", hang_up},
    {"slow-reader", "A client sends until it is held back, and only then reads.", slow_reader},
    {"bystander", "A client comes while another is not reading.", bystander},
    {"half-close", "A client closes its sending side while it is still owed bytes.", half_close},
    {"sizes", "Messages have sizes on either side of the usual buffers'.", sizes},
    {"streams", "Twelve clients stream at once, each at its own pace.", streams},
    {"burst", "900 clients all send while the server is paused.", burst},
    {"departures", "Clients reset or close their connections at awkward moments.", departures},
    {"batching", "400 clients send at once, and an echo must cost under 0.1 system calls.",
     batching, true},
});

}  // namespace

std::vector<Case> choose_cases(std::span<const std::string> ids) {
  for (const std::string& id : ids) {
    if (std::ranges::find(kCases, id, &Case::id) == kCases.end())
      throw UsageError(fmt::format("there is no case '{}'", id));
  }
  std::vector<Case> chosen;
  std::ranges::copy_if(kCases, std::back_inserter(chosen), [&](const Case& each) {
    return ids.empty() ? !each.on_request : std::ranges::find(ids, each.id) != ids.end();
  });
  return chosen;
}

}  // namespace ringside

#include "burst.hpp"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <array>

namespace ringside::labs {
namespace {

constexpr Nanos kReportInterval = 200ms;
constexpr std::uint32_t kAcceptorsTurn = UINT32_MAX;

class Burst {
 public:
  Burst(const Fd& listener, const BurstPlan& plan) : listener_(listener) {
    const auto as_timespec = [](Nanos time) { return timespec{time / 1s, (time % 1s).count()}; };
    const itimerspec turns{.it_interval = as_timespec(plan.per_accept),
                           .it_value = as_timespec(plan.pause + plan.per_accept)};
    check(::timerfd_settime(timer_.get(), 0, &turns, nullptr), "timerfd_settime");
    watch(timer_, EPOLLIN, kAcceptorsTurn);
  }

  void connect() {
    Client& client = clients.emplace_back(open_socket(server_, SOCK_NONBLOCK), Clock::now());
    const int error = try_connect(client.socket, server_);
    if (error != 0 && error != EINPROGRESS) throw_errno(error, "connect");
    watch(client.socket, EPOLLIN | EPOLLOUT | EPOLLET, clients.size() - 1);
    ++unfinished;
  }

  void serve_events(int timeout_ms) {
    std::array<epoll_event, 256> events{};
    const int ready = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
    if (ready < 0 && errno != EINTR) throw_errno(errno, "epoll_wait");
    for (int i = 0; i < ready; ++i) {
      if (events[i].data.u32 == kAcceptorsTurn) {
        accept_one();
      } else {
        advance(clients[events[i].data.u32], events[i].events);
      }
    }
  }

  std::vector<Client> clients;
  unsigned unfinished = 0;

 private:
  void watch(const Fd& fd, std::uint32_t events, std::uint32_t tag) {
    epoll_event event{.events = events, .data = {.u32 = tag}};
    check(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd.get(), &event), "epoll_ctl");
  }

  void accept_one() {
    std::uint64_t turns = 0;
    check(::read(timer_.get(), &turns, sizeof turns), "read a timer");
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && errno == EAGAIN) return;
    check(socket.get(), "accept");
    check(::write(socket.get(), "!", 1), "answer a client");
    accepted_.push_back(std::move(socket));
  }

  void advance(Client& client, std::uint32_t events) {
    if (client.error != 0 || client.answered_after) return;
    const Nanos waited = Clock::now() - client.began;
    if ((events & (EPOLLERR | EPOLLHUP)) != 0) {
      const int pending = get_option<int>(client.socket, SOL_SOCKET, SO_ERROR);
      client.error = pending != 0 ? pending : EPIPE;
    } else if (!client.connected_after) {
      client.connected_after = waited;
      if (::write(client.socket.get(), "?", 1) < 0) client.error = errno;
    }
    if (client.error == 0 && (events & EPOLLIN) != 0) client.answered_after = waited;
    if (client.error != 0 || client.answered_after) --unfinished;
  }

  const Fd& listener_;
  Endpoint server_{.port = local_port(listener_)};
  Fd epoll_{check(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
  Fd timer_{check(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")};
  std::vector<Fd> accepted_;
};

}  // namespace

std::vector<Client> run_burst(const Fd& listener, const BurstPlan& plan,
                              const std::function<void(const std::vector<Client>&)>& on_progress) {
  Burst burst(listener, plan);
  const Clock::time_point start = Clock::now();
  Clock::time_point next_report = start;
  while (Clock::now() < start + kBurstTimeout) {
    const std::size_t arrived = burst.clients.size();
    if (arrived == plan.conns) {
      if (burst.unfinished == 0) break;
      burst.serve_events(kReportInterval / 1ms);
    } else if (Clock::now() < start + plan.length * arrived / plan.conns) {
      burst.serve_events(1);
    } else {
      burst.connect();
      burst.serve_events(0);
    }
    if (Clock::now() < next_report) continue;
    on_progress(burst.clients);
    next_report = Clock::now() + kReportInterval;
  }
  on_progress(burst.clients);
  return std::move(burst.clients);
}

}  // namespace ringside::labs

// Controls for the measuring method: the baseline, made to waste a known share of its CPU time.
#include "servers/epoll.hpp"

namespace ringside {
namespace {

void serve_wasting(int percent, const ServerContext& context) {
  // Reading the CPU clock is a syscall, so the debt is settled in lumps rather than per batch.
  constexpr Nanos kSettleEvery = 400us;
  EpollEcho server(context);
  Nanos settled_cpu = cpu_time();
  Clock::time_point settled_at = Clock::now();
  while (server.serve_batch()) {
    if (Clock::now() - settled_at < kSettleEvery) continue;
    const Nanos now = cpu_time();
    const Nanos until = now + (now - settled_cpu) * percent / (100 - percent);
    do {
      settled_cpu = cpu_time();
    } while (settled_cpu < until);
    settled_at = Clock::now();
  }
}

}  // namespace

void serve_epoll_slowed(const ServerContext& context) { serve_wasting(20, context); }
void serve_epoll_slowed_5(const ServerContext& context) { serve_wasting(5, context); }

}  // namespace ringside

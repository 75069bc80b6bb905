#include "measure/switch_count.hpp"

#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.hpp"
#include "base/readable.hpp"

namespace ringside {
namespace {

constexpr int kAnswerTimeoutMs = 1000;

std::uint64_t switches_of(int who) {
  rusage usage{};
  ::getrusage(who, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

void answer(int socket) {
  for (char question = 0; ::read(socket, &question, 1) == 1;) {
    const std::uint64_t own = switches_of(RUSAGE_THREAD);
    const std::uint64_t others = switches_of(RUSAGE_SELF) - own;
    ::send(socket, &others, sizeof others, MSG_NOSIGNAL);
  }
}

}  // namespace

SwitchCount::SwitchCount() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  parent_end_.reset(ends[0]);
  child_end_.reset(ends[1]);
}

void SwitchCount::answer_in_child() { std::thread(answer, child_end_.release()).detach(); }

void SwitchCount::read_answers() {
  for (std::uint64_t total = 0; ::recv(parent_end_.get(), &total, sizeof total, MSG_DONTWAIT) > 0;)
    total_ = std::max(total_, total);
}

std::uint64_t SwitchCount::take() {
  read_answers();  // One that came late must not pass for the answer to this question.
  ::send(parent_end_.get(), "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (is_readable(parent_end_.get(), kAnswerTimeoutMs)) read_answers();
  return total_ - std::exchange(taken_, total_);
}

}  // namespace ringside

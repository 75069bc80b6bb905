#include "rows.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "coroutines.hpp"
#include "ring.hpp"
#include "workload.hpp"

namespace ringside::bpf {
namespace {

// As kernel/by_hand.c declares it.
struct alignas(kPageBytes) ByHand {
  std::uint64_t value;
  std::uint64_t left;
};
ByHand by_hand;

Work hand_written(std::string_view name, const Maps& maps) {
  const auto code = std::ranges::find(embedded::programs(), name, &embedded::Program::name);
  if (code == embedded::programs().end()) throw std::logic_error("A program was not embedded.");
  return [program = std::make_shared<Program>(*code, maps)](auto value, auto count) {
    by_hand.value = value;
    by_hand.left = count;
    std::uint64_t syscalls = 0;
    for (; by_hand.left > 0; ++syscalls) program->run();
    return Outcome{by_hand.value, syscalls};
  };
}

Outcome with_getpid(std::uint64_t value, std::uint64_t count) {
  for (std::uint64_t i = 0; i < count; ++i) {
    ::syscall(SYS_getpid);
    value = scramble(value);
  }
  return {value, count};
}

Fd make_file() {
  std::vector<std::uint64_t> words(std::size_t{1} << kFileWordBits);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = word_at(i);
  Fd file(check(::memfd_create("words", MFD_CLOEXEC), "create the file"));
  for (auto rest = std::as_bytes(std::span(words)); !rest.empty();)
    rest = rest.subspan(check(::write(file.get(), rest.data(), rest.size()), "fill the file"));
  return file;
}

Outcome with_pread(const Fd& file, std::uint64_t value, std::uint64_t count) {
  for (std::uint64_t i = 0; i < count; ++i) {
    std::uint64_t word = 0;
    check(::pread(file.get(), &word, sizeof word, next_index(value) * sizeof word), "read");
    value = after_reading(value, word);
  }
  return {value, count};
}

}  // namespace

Rows make_resume_rows(Maps& maps, const Scheduler& scheduler) {
  maps.share("shared_by_hand", by_hand);
  const auto spinning = [&scheduler](Side side, Dispatch dispatch) -> Work {
    return [&scheduler, side, dispatch](auto value, auto count) {
      return scheduler.run(spin(side, value, count), dispatch);
    };
  };
  return {{"plain", spinning(Side::user, Dispatch::each)},
          {"getpid", with_getpid},
          {"coro-each", spinning(Side::kernel, Dispatch::each)},
          {"c-each", hand_written("c_each", maps)},
          {"coro-loop", spinning(Side::kernel, Dispatch::in_loop)},
          {"c-loop", hand_written("c_loop", maps)}};
}

Rows make_read_rows(const Scheduler& scheduler, int poller_cpu) {
  const auto file = std::make_shared<Fd>(make_file());
  const auto ring = std::make_shared<Fd>(open_ring(poller_cpu));
  shared_ring.file = file->get();
  const auto chasing = [&](Side side) -> Work {
    return [&scheduler, side, file, ring](auto value, auto count) {
      const std::uint64_t before = ring_syscalls();
      Outcome outcome = scheduler.run(chase(side, value, count), Dispatch::in_loop);
      outcome.syscalls += ring_syscalls() - before;
      return outcome;
    };
  };
  return {{"pread", [file](auto value, auto count) { return with_pread(*file, value, count); }},
          {"ring-user", chasing(Side::user)},
          {"ring-kernel", chasing(Side::kernel)}};
}

}  // namespace ringside::bpf

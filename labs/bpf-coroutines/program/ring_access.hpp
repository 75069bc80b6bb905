// The queues' side of io_uring, written so that it compiles to native code and to eBPF alike.
#pragma once

#include <cstddef>

#include "ring.hpp"
#include "segments.hpp"

namespace ringside::bpf {

// x86-64 keeps stores in order, and loads too, so only the compiler has to be held back.
inline void keep_order() noexcept { asm volatile("" ::: "memory"); }

inline volatile std::uint32_t& queue_word(std::uint32_t index) noexcept {
  return shared_ring.queues[bounded<kQueueWords>(index)];
}

// region: submit
// The SQPOLL thread watches the tail, so this is all that it takes to submit.
inline void submit_read(std::uint64_t offset) noexcept {
  const std::uint32_t tail = queue_word(shared_ring.sq_tail);
  io_uring_sqe& sqe = shared_ring.sqes[bounded<kSubmissions>(tail)];
  sqe.opcode = IORING_OP_READ;
  sqe.fd = shared_ring.file;
  sqe.off = offset;
  sqe.addr = shared_ring.word_address;
  sqe.len = sizeof shared_ring.word;
  keep_order();
  queue_word(shared_ring.sq_tail) = tail + 1;
}
// endregion: submit

// A poller that falls asleep just after this is seen at the next poll.
inline bool poller_is_asleep() noexcept {
  return (queue_word(shared_ring.sq_flags) & IORING_SQ_NEED_WAKEUP) != 0;
}

inline bool has_completion() noexcept {
  return queue_word(shared_ring.cq_head) != queue_word(shared_ring.cq_tail);
}

inline std::int32_t take_completion() noexcept {
  constexpr std::uint32_t kWordsEach = sizeof(io_uring_cqe) / sizeof(std::uint32_t);
  constexpr std::uint32_t kResultWord = offsetof(io_uring_cqe, res) / sizeof(std::uint32_t);
  const std::uint32_t head = queue_word(shared_ring.cq_head);
  const std::uint32_t cqe = shared_ring.cqes + head % kCompletions * kWordsEach;
  const auto result = static_cast<std::int32_t>(queue_word(cqe + kResultWord));
  queue_word(shared_ring.cq_head) = head + 1;
  return result;
}

inline std::uint64_t word_read() noexcept {
  keep_order();
  return shared_ring.word;
}

}  // namespace ringside::bpf

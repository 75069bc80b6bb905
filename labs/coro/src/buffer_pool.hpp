#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "ringside/coro/ring.hpp"

namespace ringside::coro::detail {

// Receive buffers that the kernel picks from when data arrives, so an idle connection holds none.
class BufferPool {
 public:
  static constexpr std::uint16_t kGroup = 0;

  BufferPool(Ring& ring, unsigned count, unsigned buffer_bytes)
      : ring_(ring), count_(count), buffer_bytes_(buffer_bytes) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool() {
    if (entries_ != nullptr)
      ::io_uring_free_buf_ring(ring_.native_handle(), entries_, count_, kGroup);
  }

  Result<> provide() {
    constexpr std::size_t kPage = 4096;
    if (count_ == 0 || buffer_bytes_ == 0) return std::errc::invalid_argument;
    int result = 0;
    entries_ = ::io_uring_setup_buf_ring(ring_.native_handle(), count_, kGroup, 0, &result);
    if (entries_ == nullptr) return os_error(-result);
    const std::size_t pages = ((std::size_t{count_} * buffer_bytes_) + kPage - 1) / kPage;
    memory_.reset(static_cast<char*>(std::aligned_alloc(kPage, pages * kPage)));
    if (!memory_) return std::errc::not_enough_memory;
    for (unsigned id = 0; id < count_; ++id) give_back(static_cast<std::uint16_t>(id));
    return {};
  }

  [[nodiscard]] char* buffer(std::uint16_t id) const {
    return memory_.get() + (std::size_t{id} * buffer_bytes_);
  }

  void give_back(std::uint16_t id) {
    const int mask = ::io_uring_buf_ring_mask(count_);
    ::io_uring_buf_ring_add(entries_, buffer(id), buffer_bytes_, id, mask, 0);
    ::io_uring_buf_ring_advance(entries_, 1);
  }

 private:
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };

  Ring& ring_;
  unsigned count_;
  unsigned buffer_bytes_;
  std::unique_ptr<char, Free> memory_;
  io_uring_buf_ring* entries_ = nullptr;
};

}  // namespace ringside::coro::detail

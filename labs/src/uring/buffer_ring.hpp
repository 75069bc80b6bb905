#pragma once

#include <cstdint>
#include <span>

#include "base/mapping.hpp"
#include "uring/ring.hpp"

namespace ringside {

// A pool of receive buffers that the kernel picks from when data arrives, so that an idle
// connection holds none. Needs Linux 5.19.
class BufferRing : NonMovable {
 public:
  struct Buffer {
    std::uint16_t id = 0;
    std::span<const char> bytes;
  };

  // The count is a power of two.
  BufferRing(Ring& ring, unsigned count, unsigned buffer_bytes);
  ~BufferRing();

  // Makes a receive take its buffers from this pool.
  static void feed(io_uring_sqe* sqe) {
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = kGroup;
  }

  // What a receive with a positive result filled. The buffer is ours until recycle().
  Buffer take(const io_uring_cqe& cqe) {
    const auto id = static_cast<std::uint16_t>(cqe.flags >> IORING_CQE_BUFFER_SHIFT);
    --available_;
    return {id, {address(id), static_cast<std::size_t>(cqe.res)}};
  }

  void recycle(std::uint16_t id) {
    ::io_uring_buf_ring_add(entries_, address(id), buffer_bytes_, id,
                            ::io_uring_buf_ring_mask(count_), 0);
    ::io_uring_buf_ring_advance(entries_, 1);
    ++available_;
  }

  [[nodiscard]] unsigned available() const { return available_; }

  // Pins the whole pool as the ring's registered buffer 0. This counts against RLIMIT_MEMLOCK.
  void register_with_ring();

 private:
  static constexpr std::uint16_t kGroup = 0;

  [[nodiscard]] char* address(std::uint16_t id) const {
    return memory_.as<char>() + (std::size_t{id} * buffer_bytes_);
  }

  Ring& ring_;
  unsigned count_;
  unsigned buffer_bytes_;
  unsigned available_ = 0;
  Mapping memory_;
  io_uring_buf_ring* entries_ = nullptr;
};

}  // namespace ringside

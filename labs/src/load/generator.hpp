#pragma once

#include <memory>
#include <vector>

#include "base/socket.hpp"
#include "load/codec.hpp"
#include "load/histogram.hpp"
#include "load/workload.hpp"
#include "uring/buffer_ring.hpp"

namespace ringside {

// With a core of its own the generator spins, so its own wake-ups are no part of any latency and an
// open loop keeps its schedule to the microsecond. On a shared core it has to sleep.
enum class Idle : std::uint8_t { spin, sleep };

// The one load generator: a single thread, a ring, and a codec per connection.
class Generator : NonMovable {
 public:
  // Connects, or throws.
  Generator(const Endpoint& server, Protocol protocol, const Workload& workload, Idle idle,
            Nanos connect_timeout = 5s);

  // Runs one slice. A connection that fails stays closed, and what it had in flight are errors. One
  // that the server retires, as HTTP/2's GOAWAY does, is replaced.
  LoadTally run(const SlicePlan& plan, Histogram& latencies);

  [[nodiscard]] bool lost_connections() const { return live_ < connections_.size(); }

 private:
  enum class Op : std::uint8_t { recv, send, cancel };

  struct Connection {
    std::unique_ptr<Codec> codec;
    unsigned in_flight = 0;
    bool sending = false;
    bool receiving = false;
    bool closing = false;  // Nothing more is sent on this socket.
    bool cancelled = false;
    bool listed = false;  // In `to_flush_`.
    bool lost = false;
  };

  // A fixed-size queue of lanes. A lane is the right to have one request in flight on a connection.
  class Lanes {
   public:
    explicit Lanes(std::size_t capacity) : slots_(capacity) {}
    [[nodiscard]] bool empty() const { return taken_ == given_; }
    void give(std::uint32_t slot) { slots_[given_++ % slots_.size()] = slot; }
    std::uint32_t take() { return slots_[taken_++ % slots_.size()]; }

   private:
    std::vector<std::uint32_t> slots_;
    std::uint64_t given_ = 0;
    std::uint64_t taken_ = 0;
  };

  bool begin_request(Clock::time_point began);
  void flush();
  Nanos await_work(Clock::time_point until);
  void on_completion(const io_uring_cqe& cqe);
  void on_answer(std::uint32_t slot, Clock::time_point began, const Fault& fault);
  void want_flush(std::uint32_t slot);
  void receive(std::uint32_t slot);
  void cancel(std::uint32_t slot);
  bool replace(std::uint32_t slot);
  void lose(std::uint32_t slot, const std::string& cause);

  Endpoint server_;
  Nanos connect_timeout_;
  Idle idle_;
  std::vector<Connection> connections_;
  std::size_t live_ = 0;
  Lanes free_lanes_;
  std::vector<std::uint32_t> to_flush_;
  std::size_t in_flight_ = 0;

  // Of the slice under way.
  LoadTally tally_;
  Histogram* latencies_ = nullptr;
  const TraceRequest* trace_ = nullptr;
  std::uint64_t begun_ = 0;
  Clock::time_point now_;
  Clock::time_point last_answer_;

  Ring ring_;
  BufferRing pool_;
};

}  // namespace ringside

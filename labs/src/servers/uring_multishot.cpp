// A multishot receive keeps delivering whether or not we are ready, which raises three questions.
//
// Order.          Two sends on one socket may finish in either order, so a connection has one in
//                 flight. What arrives meanwhile is copied to its backlog.
// Buffers.        A send straight from a pool buffer never waits for room: what does not fit moves
//                 to the backlog. So a client that reads slowly cannot hold the pool.
// Back-pressure.  When the backlog is full we cancel the receive, and TCP's window closes.
#include "servers/uring_multishot.hpp"

#include <linux/fs.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "base/aligned_bytes.hpp"
#include "base/host.hpp"
#include "servers/batch_wait.hpp"
#include "servers/uring_acceptor.hpp"
#include "telemetry/meters.hpp"
#include "uring/buffer_ring.hpp"
#include "uring/features.hpp"

namespace ringside {
namespace {

// Receives that completed before the cancel took effect may add one pool's worth to this.
constexpr std::size_t kBacklogLimitBytes = std::size_t{128} * 1024;
constexpr unsigned kMaxFixedFiles = 65536;

enum class Receive : std::uint8_t { idle, armed, cancelling, starved };

struct Connection {
  Fd socket;  // Empty with fixed files, where the ring's table owns the socket.
  Receive receive = Receive::idle;
  bool input_ended = false;
  bool broken = false;
  std::span<const char> sending;             // What the send in flight points at, if there is one.
  std::optional<std::uint16_t> pool_buffer;  // The pool buffer that holds it, unless `outbox` does.
  AlignedBytes outbox;
  AlignedBytes backlog;
};

class MultishotEcho {
 public:
  MultishotEcho(const ServerContext& context, const Tuning& tuning)
      : tuning_(tuning),
        fixed_writes_(tuning.fixed_buffers && sockets_take_nowait_writes()),
        ring_(ring_options(tuning, context.spare_cpu)),
        pool_(ring_, tuning.buffers, tuning.buffer_bytes) {
    // region: register
    if (tuning.fixed_files) ring_.register_file_table(std::min(file_limit(), kMaxFixedFiles));
    if (tuning.fixed_buffers) pool_.register_with_ring();
    // endregion: register
  }

  void run(const ServerContext& context) {
    const Accept how = tuning_.fixed_files ? Accept::multishot_direct : Accept::multishot;
    UringAcceptor acceptor(ring_, context, how);
    while (!acceptor.is_drained(open_)) {
      submit_and_wait();
      ring_.drain([&](const io_uring_cqe& cqe) {
        const auto [op, slot] = EchoTag::of(cqe);
        if (op == EchoOp::recv) {
          on_recv(slot, cqe);
        } else if (op == EchoOp::send) {
          on_send(slot, cqe.res);
        } else if (op == EchoOp::shutdown) {
          on_shutdown(slot);
        } else if (const auto accepted = acceptor.handle(cqe)) {
          open(*accepted);
        }
      });
      feed_starved();
    }
  }

 private:
  void submit_and_wait() {
    const unsigned sends = std::exchange(inline_sends_, 0);
    if (tuning_.task_run == TaskRun::sqpoll) {
      // region: sqpoll-loop
      ring_.submit();  // A store to shared memory, unless the poller has gone to sleep.
      ring_.wait();    // Still a syscall whenever no completion is ready.
      // endregion: sqpoll-loop
    } else if (tuning_.batch_waits) {
      submit_and_wait_for_batch(ring_, sends, open_);
    } else {
      ring_.submit_and_wait();
    }
  }

  void open(std::uint32_t slot) {
    if (slot >= connections_.size()) connections_.resize(slot + 1);
    if (!tuning_.fixed_files) connections_[slot].socket.reset(static_cast<int>(slot));
    ++open_;
    advance(slot);
  }

  void on_recv(std::uint32_t slot, const io_uring_cqe& cqe) {
    Connection& connection = connections_[slot];
    // region: on-recv
    // Any completion may be a multishot's last, even one that brings data.
    if (!has_more(cqe)) connection.receive = Receive::idle;
    if (cqe.res > 0) {
      meter::request(cqe.res);
      echo(slot, pool_.take(cqe));
    } else if (cqe.res == -ENOBUFS) {
      connection.receive = Receive::starved;
      starved_.push_back(slot);
    } else if (cqe.res != -ECANCELED) {
      connection.input_ended = true;
    }
    advance(slot);
    // endregion: on-recv
  }

  void echo(std::uint32_t slot, BufferRing::Buffer buffer) {
    Connection& connection = connections_[slot];
    if (connection.sending.empty() && !connection.broken) {
      connection.pool_buffer = buffer.id;
      send(slot, buffer.bytes);
    } else {
      connection.backlog.insert(connection.backlog.end(), buffer.bytes.begin(), buffer.bytes.end());
      pool_.recycle(buffer.id);
    }
  }

  void on_send(std::uint32_t slot, int result) {
    Connection& connection = connections_[slot];
    if (result < 0 && result != -EAGAIN) connection.broken = true;
    const auto rest = std::exchange(connection.sending, {}).subspan(std::max(result, 0));
    connection.backlog.insert(connection.backlog.begin(), rest.begin(), rest.end());
    if (const auto pool_buffer = std::exchange(connection.pool_buffer, std::nullopt))
      pool_.recycle(*pool_buffer);
    advance(slot);
  }

  // Queues whatever the connection's state calls for. Every completion ends here.
  void advance(std::uint32_t slot) {
    Connection& connection = connections_[slot];
    if (connection.sending.empty() && !connection.backlog.empty() && !connection.broken) {
      connection.outbox.swap(connection.backlog);
      connection.backlog.clear();
      send(slot, connection.outbox);
    }
    const bool over = connection.input_ended || connection.broken;
    const bool wants_input = !over && connection.backlog.size() < kBacklogLimitBytes;
    if (wants_input && connection.receive == Receive::idle) {
      receive(slot);
    } else if (!wants_input && connection.receive == Receive::armed) {
      cancel_receive(slot);
    } else if (over && connection.receive == Receive::idle && connection.sending.empty()) {
      close(slot);  // Nothing is in flight, so no late completion can reach the slot's next owner.
    }
  }

  void receive(std::uint32_t slot) {
    // region: multishot
    // One request and no buffer: each arrival completes it again.
    io_uring_sqe* sqe = ring_.next_sqe();
    ::io_uring_prep_recv_multishot(sqe, static_cast<int>(slot), nullptr, 0, 0);
    BufferRing::feed(sqe);
    // endregion: multishot
    finish(sqe, {EchoOp::recv, slot});
    connections_[slot].receive = Receive::armed;
  }

  void send(std::uint32_t slot, std::span<const char> bytes) {
    Connection& connection = connections_[slot];
    const bool from_pool = connection.pool_buffer.has_value();
    const auto fd = static_cast<int>(slot);
    const auto size = static_cast<unsigned>(bytes.size());
    io_uring_sqe* sqe = ring_.next_sqe();
    if (from_pool && fixed_writes_) {
      // region: write-fixed
      // RWF_NOWAIT is a write's MSG_DONTWAIT. Sockets accept it from Linux 6.5.
      // A write has no MSG_NOSIGNAL, so this relies on SIGPIPE being ignored:
      // main() calls signal(SIGPIPE, SIG_IGN).
      ::io_uring_prep_write_fixed(sqe, fd, bytes.data(), size, 0, 0);
      sqe->rw_flags = RWF_NOWAIT;
      // endregion: write-fixed
    } else {
      const int flags = MSG_NOSIGNAL | (from_pool ? MSG_DONTWAIT : MSG_WAITALL);
      ::io_uring_prep_send(sqe, fd, bytes.data(), size, flags);
    }
    finish(sqe, {EchoOp::send, slot});
    connection.sending = bytes;
    if (from_pool) ++inline_sends_;
  }

  void finish(io_uring_sqe* sqe, EchoTag tag) const {
    if (tuning_.fixed_files) sqe->flags |= IOSQE_FIXED_FILE;
    tag.mark(sqe);
  }

  void cancel_receive(std::uint32_t slot) {
    io_uring_sqe* sqe = ring_.next_sqe();
    ::io_uring_prep_cancel64(sqe, EchoTag{EchoOp::recv, slot}.bits(), 0);
    EchoTag{EchoOp::unwatched}.mark(sqe);
    connections_[slot].receive = Receive::cancelling;
  }

  void close(std::uint32_t slot) {
    if (tuning_.fixed_files) {
      // Older kernels keep a file that has left the table until every earlier request on any fixed
      // file has ended, and another client's multishot receive may never end. Closing alone would
      // send no FIN, so shut the socket down first: https://github.com/axboe/liburing/issues/1192
      io_uring_sqe* sqe = ring_.next_sqe();
      ::io_uring_prep_shutdown(sqe, static_cast<int>(slot), SHUT_RDWR);
      finish(sqe, {EchoOp::shutdown, slot});
    } else {
      --open_;
    }
    connections_[slot] = {};
  }

  void on_shutdown(std::uint32_t slot) {
    io_uring_sqe* sqe = ring_.next_sqe();
    ::io_uring_prep_close_direct(sqe, slot);
    EchoTag{EchoOp::unwatched}.mark(sqe);
    --open_;
  }

  // Receives that found the pool empty start again, oldest first, once it has something to give.
  void feed_starved() {
    if (pool_.available() == 0) return;
    for (const std::uint32_t slot : starved_) {
      connections_[slot].receive = Receive::idle;
      advance(slot);
    }
    starved_.clear();
  }

  Tuning tuning_;
  bool fixed_writes_;
  std::deque<Connection> connections_;  // By descriptor, or by slot in the file table.
  std::size_t open_ = 0;
  std::vector<std::uint32_t> starved_;
  unsigned inline_sends_ = 0;  // Queued sends that will complete during their own submission.
  Ring ring_;
  BufferRing pool_;
};

}  // namespace

void serve_uring_multishot(const ServerContext& context, const Tuning& tuning) {
  MultishotEcho(context, tuning).run(context);
}

}  // namespace ringside

// A multishot receive keeps delivering whether or not we are ready, which raises three questions.
//
// Order.          What arrives while a send is in flight waits in the connection's SendQueue.
// Buffers.        A receive that finds the pool empty ends. It is restarted when there is a buffer.
// Back-pressure.  When the backlog is full we cancel the receive, and TCP's window closes.
#include "servers/uring_multishot.hpp"

#include <linux/fs.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <vector>

#include "base/aligned_bytes.hpp"
#include "base/host.hpp"
#include "servers/send_queue.hpp"
#include "servers/starved_receives.hpp"
#include "servers/uring_acceptor.hpp"
#include "telemetry/meters.hpp"
#include "uring/buffer_ring.hpp"
#include "uring/features.hpp"

namespace ringside {
namespace {

// Receives that completed before the cancel took effect may add one pool's worth to this.
constexpr std::size_t kBacklogLimitBytes = std::size_t{128} * 1024;
constexpr unsigned kMaxFixedFiles = 65536;
constexpr unsigned kFewestOnOffer = 4;

enum class Receive : std::uint8_t { idle, armed, cancelling, starved };

struct Connection {
  Fd socket;  // Empty with fixed files, where the ring's table owns the socket.
  Receive receive = Receive::idle;
  bool input_ended = false;
  bool broken = false;
  bool changed = false;  // In this batch.
  std::uint64_t last_fed = 0;
  AlignedBytes partial_request;
  SendQueue unsent;
};

class MultishotEcho {
 public:
  MultishotEcho(const ServerContext& context, const Tuning& tuning)
      : handler_(context.handler),
        tuning_(tuning),
        fixed_writes_(tuning.fixed_buffers && sockets_take_nowait_writes()),
        on_offer_(tuning.batch_bytes > 0 ? kFewestOnOffer : tuning.buffers),
        ring_(ring_options(tuning, context.spare_cpu)),
        pool_(ring_, tuning.buffers, tuning.buffer_bytes, on_offer_) {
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
      for (const std::uint32_t slot : changed_) advance(slot);
      changed_.clear();
      refill_pool();
      feed_starved();
    }
  }

 private:
  void submit_and_wait() {
    if (tuning_.task_run == TaskRun::sqpoll) {
      // region: sqpoll-loop
      ring_.submit();  // A store to shared memory, unless the poller has gone to sleep.
      ring_.wait();    // Still a syscall whenever no completion is ready.
      // endregion: sqpoll-loop
    } else {
      ring_.submit_and_wait();
    }
  }

  void open(std::uint32_t slot) {
    if (slot >= connections_.size()) connections_.resize(slot + 1);
    if (!tuning_.fixed_files) connections_[slot].socket.reset(static_cast<int>(slot));
    changed_.reserve(std::bit_ceil(++open_));
    note_change(slot);
  }

  void on_recv(std::uint32_t slot, const io_uring_cqe& cqe) {
    Connection& connection = connections_[slot];
    // region: on-recv
    // Any completion may be a multishot's last, even one that brings data.
    if (!has_more(cqe)) connection.receive = Receive::idle;
    if (cqe.res > 0) {
      answer(connection, pool_.take(cqe));
    } else if (cqe.res == -ENOBUFS) {
      connection.receive = Receive::starved;
      starved_.add(slot, connection.last_fed);
    } else if (cqe.res != -ECANCELED) {
      connection.input_ended = true;
    }
    // endregion: on-recv
    note_change(slot);
  }

  void answer(Connection& connection, BufferRing::Buffer buffer) {
    meter::request(buffer.bytes.size());
    connection.last_fed = ++receives_;
    ++batch_.receives;
    batch_.bytes += buffer.bytes.size();
    if (handler_.echoes()) {
      connection.unsent.push(buffer, tuning_.gathers, stock_);
      return;
    }
    AlignedBytes& replies = connection.unsent.backlog(stock_);
    const std::size_t before = replies.size();
    handler_.append_replies(buffer.bytes, connection.partial_request, replies);
    batch_.bytes += replies.size() - before;
    pool_.release(buffer.id);
  }

  void on_send(std::uint32_t slot, int result) {
    Connection& connection = connections_[slot];
    if (result < 0 && result != -EAGAIN) connection.broken = true;
    connection.unsent.end_send(std::max(result, 0), stock_);
    note_change(slot);
  }

  void note_change(std::uint32_t slot) {
    if (!std::exchange(connections_[slot].changed, true)) changed_.push_back(slot);
  }

  // Queues whatever the connection's state calls for, once a batch has brought all that it will.
  void advance(std::uint32_t slot, bool its_turn = false) {
    Connection& connection = connections_[slot];
    connection.changed = false;
    if (connection.unsent.can_send() && !connection.broken) send(slot);
    const bool over = connection.input_ended || connection.broken;
    const bool wants_input = !over && connection.unsent.backlog_bytes() < kBacklogLimitBytes;
    if (wants_input && connection.receive == Receive::idle) {
      // A full completion queue ends a receive too, which must not then overtake those that wait.
      if (its_turn || starved_.empty()) {
        receive(slot);
      } else {
        connection.receive = Receive::starved;
        starved_.add(slot, connection.last_fed);
      }
    } else if (!wants_input && connection.receive == Receive::armed) {
      cancel_receive(slot);
    } else if (over && connection.receive == Receive::idle && !connection.unsent.is_sending()) {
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

  void send(std::uint32_t slot) {
    SendQueue& unsent = connections_[slot].unsent;
    const msghdr& message = unsent.begin_send();
    const auto [bytes, size] = *message.msg_iov;
    const auto fd = static_cast<int>(slot);
    const int flags = MSG_NOSIGNAL | (unsent.sends_from_pool() ? MSG_DONTWAIT : MSG_WAITALL);
    io_uring_sqe* sqe = ring_.next_sqe();
    if (message.msg_iovlen > 1) {
      // region: gather
      ::io_uring_prep_sendmsg(sqe, fd, &message, flags);  // An iovec for each buffer.
      // endregion: gather
    } else if (unsent.sends_from_pool() && fixed_writes_) {
      // region: write-fixed
      // RWF_NOWAIT is a write's MSG_DONTWAIT. Sockets accept it from Linux 6.5.
      // A write has no MSG_NOSIGNAL, so this relies on SIGPIPE being ignored:
      // main() calls signal(SIGPIPE, SIG_IGN).
      ::io_uring_prep_write_fixed(sqe, fd, bytes, size, 0, 0);
      sqe->rw_flags = RWF_NOWAIT;
      // endregion: write-fixed
    } else {
      ::io_uring_prep_send(sqe, fd, bytes, size, flags);
    }
    finish(sqe, {EchoOp::send, slot});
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

  void refill_pool() {
    // region: refill
    // A batch is received whole before any of it is sent, so it should fit in the cache. Small
    // messages get many buffers, and large ones a few, which are then used again and again.
    const auto [receives, bytes] = std::exchange(batch_, {});
    if (tuning_.batch_bytes > 0 && receives > 0)
      on_offer_ = std::max<std::size_t>(tuning_.batch_bytes * receives / bytes, kFewestOnOffer);
    pool_.top_up(on_offer_);
    // endregion: refill
  }

  // Restarts a starved receive for each buffer on offer. Any more would only fail again.
  void feed_starved() {
    // With none on offer, sends hold them all, and their completions will bring us back here.
    if (pool_.available() == 0) return;
    for (unsigned left = pool_.available(); left > 0 && !starved_.empty(); --left) {
      const std::uint32_t slot = starved_.take();
      connections_[slot].receive = Receive::idle;
      advance(slot, true);
    }
    if (starved_.empty()) return;
    // Those sockets may turn out to be empty, and complete nothing. The rest must not wait on that.
    io_uring_sqe* sqe = ring_.next_sqe();
    ::io_uring_prep_nop(sqe);
    EchoTag{EchoOp::unwatched}.mark(sqe);
  }

  struct Batch {
    std::size_t receives = 0;
    std::size_t bytes = 0;  // Of the requests, and of any replies that are built for them.
  };

  Handler handler_;
  Tuning tuning_;
  bool fixed_writes_;
  std::deque<Connection> connections_;  // By descriptor, or by slot in the file table.
  std::size_t open_ = 0;
  std::vector<std::uint32_t> changed_;
  StarvedReceives starved_;
  std::uint64_t receives_ = 0;
  Batch batch_;
  unsigned on_offer_;
  Ring ring_;
  BufferRing pool_;
  SendQueue::Stock stock_{pool_};
};

}  // namespace

void serve_uring_multishot(const ServerContext& context, const Tuning& tuning) {
  MultishotEcho(context, tuning).run(context);
}

}  // namespace ringside

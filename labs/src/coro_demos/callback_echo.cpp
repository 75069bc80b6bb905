// The same operations as uring-batched and coro-ring, with a callback for each.
#include <array>
#include <deque>
#include <memory>

#include "coro_demos/servers.hpp"
#include "servers/uring_acceptor.hpp"
#include "telemetry/meters.hpp"

namespace ringside::coro_demos {
namespace {

// A socket with one operation in flight at most. It closes once a callback starts no other.
class CallbackSocket {
 public:
  // std::function holds a capture of two pointers without allocating.
  using Callback = std::function<void(int result)>;

  CallbackSocket(Ring& ring, std::uint32_t fd) : ring_(ring), socket_(static_cast<int>(fd)) {}

  void recv(std::span<char> into, Callback then) {
    io_uring_sqe* sqe = ring_.next_sqe();
    ::io_uring_prep_recv(sqe, socket_.get(), into.data(), into.size(), 0);
    expect(sqe, EchoOp::recv, std::move(then));
  }

  void send(std::span<const char> bytes, Callback then) {
    io_uring_sqe* sqe = ring_.next_sqe();
    ::io_uring_prep_send(sqe, socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    expect(sqe, EchoOp::send, std::move(then));
  }

  // Returns whether the callback started another operation.
  bool complete(int result) {
    std::exchange(then_, nullptr)(result);
    return then_ != nullptr;
  }

 private:
  void expect(io_uring_sqe* sqe, EchoOp op, Callback then) {
    EchoTag{op, static_cast<std::uint32_t>(socket_.get())}.mark(sqe);
    then_ = std::move(then);
  }

  Ring& ring_;
  Fd socket_;
  Callback then_;
};

struct Session {
  CallbackSocket socket;
  std::array<char, 2048> buffer{};
  std::span<const char> unsent;

  // region: echo
  void receive() {
    socket.recv(buffer, [this](int size) {
      if (size <= 0) return;
      meter::request(size);
      unsent = std::span(buffer).first(size);
      send_rest();
    });
  }

  void send_rest() {
    socket.send(unsent, [this](int sent) {
      if (sent <= 0) return;
      unsent = unsent.subspan(sent);
      unsent.empty() ? receive() : send_rest();
    });
  }
  // endregion: echo
};

}  // namespace

void serve_callback_echo(const ServerContext& context) {
  std::deque<std::unique_ptr<Session>> sessions;  // By descriptor. They outlive the ring.
  std::size_t open = 0;
  Ring ring({});
  UringAcceptor acceptor(ring, context, Accept::one_shot);
  const auto dispatch = [&](const io_uring_cqe& cqe) {
    if (const auto [op, slot] = EchoTag::of(cqe); op == EchoOp::recv || op == EchoOp::send) {
      if (sessions[slot]->socket.complete(cqe.res)) return;
      sessions[slot].reset();
      --open;
    } else if (const auto fd = acceptor.handle(cqe)) {
      if (*fd >= sessions.size()) sessions.resize(*fd + 1);
      sessions[*fd] = std::make_unique<Session>(Session{.socket = {ring, *fd}});
      sessions[*fd]->receive();
      ++open;
    }
  };
  while (!acceptor.is_drained(open)) {
    ring.submit_and_wait();
    ring.drain(dispatch);
  }
}

}  // namespace ringside::coro_demos

#include "servers/uring_acceptor.hpp"

#include <poll.h>

#include "telemetry/meters.hpp"

namespace ringside {

UringAcceptor::UringAcceptor(Ring& ring, const ServerContext& context, Accept how)
    : ring_(ring),
      how_(how),
      listener_(listen_on(context.endpoint)),
      drain_timeout_(to_timespec(context.drain_timeout)) {
  accept();
  io_uring_sqe* sqe = ring_.next_sqe();
  ::io_uring_prep_poll_add(sqe, context.stop.fd(), POLLIN);
  EchoTag{EchoOp::stop}.mark(sqe);
  ring_.submit();
  context.on_listening(local_port(listener_));
}

std::optional<std::uint32_t> UringAcceptor::handle(const io_uring_cqe& cqe) {
  switch (EchoTag::of(cqe).op) {
    case EchoOp::accept:
      if (is_out_of_resources(-cqe.res) && !has_more(cqe)) {
        set_timer(EchoOp::retry_accept, retry_delay_);
      } else if (!has_more(cqe)) {
        accept();
      }
      if (cqe.res < 0) break;
      meter::connection();
      return cqe.res;
    case EchoOp::retry_accept:
      accept();
      break;
    case EchoOp::stop:
      begin_drain();
      break;
    case EchoOp::drain_over:
      drain_over_ = true;
      break;
    default:
      break;
  }
  return std::nullopt;
}

void UringAcceptor::accept() {
  // Only here is no accept in flight. One that is would keep the socket listening after close.
  if (stopping_) {
    listener_.reset();
    return;
  }
  io_uring_sqe* sqe = ring_.next_sqe();
  const int fd = listener_.get();
  switch (how_) {
    case Accept::one_shot:
      ::io_uring_prep_accept(sqe, fd, nullptr, nullptr, SOCK_CLOEXEC);
      break;
    case Accept::multishot:
      ::io_uring_prep_multishot_accept(sqe, fd, nullptr, nullptr, SOCK_CLOEXEC);
      break;
    case Accept::multishot_direct:
      ::io_uring_prep_multishot_accept_direct(sqe, fd, nullptr, nullptr, 0);
      break;
  }
  EchoTag{EchoOp::accept}.mark(sqe);
}

void UringAcceptor::set_timer(EchoOp op, __kernel_timespec& delay) {
  io_uring_sqe* sqe = ring_.next_sqe();
  ::io_uring_prep_timeout(sqe, &delay, 0, 0);
  EchoTag{op}.mark(sqe);
}

void UringAcceptor::begin_drain() {
  stopping_ = true;
  io_uring_sqe* sqe = ring_.next_sqe();
  ::io_uring_prep_cancel64(sqe, EchoTag{EchoOp::accept}.bits(), 0);
  EchoTag{EchoOp::unwatched}.mark(sqe);
  set_timer(EchoOp::drain_over, drain_timeout_);
}

}  // namespace ringside

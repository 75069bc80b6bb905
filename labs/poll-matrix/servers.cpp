#include "servers.hpp"

#include <fcntl.h>

#include <array>
#include <csignal>

#include "telemetry/meters.hpp"

namespace ringside::labs {

Fd listen_for(const ServerContext& context) {
  std::signal(SIGPIPE, SIG_IGN);  // Neither splice nor an AIO write takes MSG_NOSIGNAL.
  Fd listener = listen_on(context.endpoint);
  context.on_listening(local_port(listener));
  return listener;
}

Fd accept_from(const Fd& listener) {
  meter::connection();
  return Fd(check(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  out.reset(ends[0]);
  in.reset(ends[1]);
  // Half the default. Past fs.pipe-user-pages-soft the kernel would make later pipes smaller, and
  // one row would get other pipes than the next.
  check(::fcntl(in.get(), F_SETPIPE_SZ, 2 * kMessageBytes),
        "size a pipe within fs.pipe-user-pages-soft");
}

}  // namespace ringside::labs

#include "base/lender.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/non_movable.hpp"
#include "base/socket.hpp"

namespace ringside {
namespace {

// On the companion's own tmpfs. The lab reaches it through /proc, so they share no mount.
constexpr std::string_view kSocketPath = "/lend/socket";

sockaddr_un address_of(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::ranges::copy(path.substr(0, sizeof address.sun_path - 1), address.sun_path);
  return address;
}

Fd open_channel() {
  return Fd(check(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "open a Unix socket"));
}

// One byte, and room for one descriptor.
struct DescriptorMessage : NonMovable {
  char byte = 0;
  iovec data{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

void lend_sockets(const std::function<void()>& on_ready) {
  const Fd listener = open_channel();
  const sockaddr_un address = address_of(kSocketPath);
  check(::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        "make the companion's socket in /lend");
  check(::listen(listener.get(), 1), "listen");
  on_ready();
  while (true) {
    const Fd channel(check(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
    for (char request = 0; ::read(channel.get(), &request, 1) == 1;) {
      // region: lend
      const Fd socket = open_socket({});
      const int number = socket.get();
      DescriptorMessage packet;
      cmsghdr* header = CMSG_FIRSTHDR(&packet.message);
      header->cmsg_len = CMSG_LEN(sizeof number);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), &number, sizeof number);
      if (::sendmsg(channel.get(), &packet.message, MSG_NOSIGNAL) < 0) break;
      // endregion: lend
    }
  }
}

Lender::Lender(pid_t pid) : pid_(pid), channel_(open_channel()) {
  const sockaddr_un address = address_of(fmt::format("/proc/{}/root{}", pid, kSocketPath));
  check(::connect(channel_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        "reach the companion container");
}

Fd Lender::borrow() const {
  check(::send(channel_.get(), "?", 1, MSG_NOSIGNAL), "ask a companion for a socket");
  DescriptorMessage packet;
  check(::recvmsg(channel_.get(), &packet.message, MSG_CMSG_CLOEXEC), "borrow a socket");
  const cmsghdr* header = CMSG_FIRSTHDR(&packet.message);
  if (header == nullptr) throw std::runtime_error("A companion container sent no socket.");
  int number = -1;
  std::memcpy(&number, CMSG_DATA(header), sizeof number);
  return Fd(number);
}

}  // namespace ringside

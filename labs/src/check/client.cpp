#include "check/client.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/readable.hpp"

namespace ringside {
namespace {

constexpr std::size_t kLargestPieceBytes = std::size_t{1} << 18U;
// Far more than the two sockets' buffers and any sensible queue in the server can hold.
constexpr std::uint64_t kMostHeldBackMib = 200;
constexpr int kQuietMs = 200;
// How far to look for bytes that were skipped, in case they are only late.
constexpr std::size_t kLateWithinBytes = std::size_t{8} << 20U;

std::span<char> scratch(std::size_t which, std::size_t size) {
  static std::array<std::array<char, kLargestPieceBytes>, 2> buffers;
  return std::span(buffers.at(which)).first(std::min(size, kLargestPieceBytes));
}

std::string count_of(std::uint64_t bytes) {
  return fmt::format("{} byte{}", fmt::group_digits(bytes), bytes == 1 ? "" : "s");
}

// free() keeps two words of its own at the start of the block, and leaves the rest as it was.
bool looks_freed(std::string_view came, StreamPlace expected_at) {
  constexpr std::size_t kOverwritten = 16;
  std::array<char, kBytesToLocate> expected{};
  fill_from(expected_at, expected);
  if (came.size() < expected.size()) return false;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (came[i] == expected.at(i)) continue;
    if (i >= kOverwritten) return false;
    ++wrong;
  }
  return wrong > kOverwritten / 2;
}

}  // namespace

CheckClient::CheckClient(const Endpoint& server, unsigned id, Nanos patience, const Pace& pace)
    : socket_(open_socket(server)), id_(id), patience_(patience), pace_(pace), random_(id) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  if (pace.receive_buffer_bytes > 0)
    set_option(socket_, SOL_SOCKET, SO_RCVBUF, pace.receive_buffer_bytes);
  // A full accept queue drops a SYN, and the next comes a second later.
  set_option(socket_, SOL_SOCKET, SO_SNDTIMEO, timeval{2 * patience / 1s + 1, 0});
  if (const int error = try_connect(socket_, server)) {
    const auto why = std::generic_category().message(error == EINPROGRESS ? ETIMEDOUT : error);
    throw Misbehaviour(Symptom::refused, fmt::format("A client could not connect to {}: {}.",
                                                     server.to_string(), why));
  }
}

CheckClient& CheckClient::will_send(std::uint64_t bytes) {
  planned_ += bytes;
  return *this;
}

CheckClient& CheckClient::will_half_close() {
  half_closes_ = true;
  if (sent_ == planned_) ::shutdown(socket_.get(), SHUT_WR);
  return *this;
}

void CheckClient::push() {
  while (sent_ < planned_ && write_some()) {
  }
}

void CheckClient::flood() {
  planned_ = sent_ + (kMostHeldBackMib << 20U);
  pollfd room{socket_.get(), POLLOUT, 0};
  while (sent_ < planned_ && ::poll(&room, 1, kQuietMs) > 0) push();
  if (std::exchange(planned_, sent_) > sent_) return;
  throw Misbehaviour(
      Symptom::unbounded,
      fmt::format("The server took {} MiB from a client that read nothing.", kMostHeldBackMib));
}

void CheckClient::reset() {
  set_option(socket_, SOL_SOCKET, SO_LINGER, linger{1, 0});
  close();
}

bool CheckClient::is_done() const { return received_ == planned_ && (saw_end_ || !half_closes_); }

short CheckClient::events() const { return sent_ < planned_ ? POLLIN | POLLOUT : POLLIN; }

std::size_t CheckClient::piece(std::size_t largest) {
  if (!pace_.uneven) return largest;
  const double share = std::uniform_real_distribution<>()(random_);
  return static_cast<std::size_t>(std::pow(static_cast<double>(largest), share));
}

bool CheckClient::write_some() {
  const auto bytes = scratch(0, std::min(piece(pace_.largest_write), planned_ - sent_));
  fill_from({id_, sent_}, bytes);
  const ssize_t size =
      ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size < 0 && errno == EAGAIN) return false;
  if (size < 0) throw closure(errno);
  sent_ += size;
  if (half_closes_ && sent_ == planned_) ::shutdown(socket_.get(), SHUT_WR);
  return true;
}

bool CheckClient::read_some() {
  const auto room = scratch(0, piece(pace_.largest_read));
  const ssize_t size = ::recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return false;
  if (size <= 0) {
    if (received_ < planned_) throw closure(size < 0 ? errno : 0);
    return saw_end_ = true;
  }
  const auto came = room.first(size);
  const auto expected = scratch(1, std::min<std::uint64_t>(size, sent_ - received_));
  fill_from({id_, received_}, expected);
  const auto wrong = std::ranges::mismatch(came, expected).in1;
  received_ += wrong - came.begin();
  if (wrong != came.end()) throw explain({wrong, came.end()});
  return true;
}

Misbehaviour CheckClient::silence() const {
  const double waited_s = to_seconds(patience_);
  if (received_ == planned_) {
    return {Symptom::left_open,
            fmt::format("A client closed its sending side. {:g} s after the last byte came back, "
                        "the server had not closed its own.",
                        waited_s)};
  }
  return {Symptom::silent,
          fmt::format("A client sent {}, got {} back, and then nothing for {:g} s.",
                      count_of(sent_), fmt::group_digits(received_), waited_s)};
}

Misbehaviour CheckClient::closure(int error) const {
  return {Symptom::closed, fmt::format("A client sent {} and got {} back, and then {}.",
                                       count_of(sent_), fmt::group_digits(received_),
                                       error == 0 ? "the server closed the connection"
                                                  : "the connection was reset")};
}

void CheckClient::read_on(std::string& bytes, std::size_t most) {
  const auto room = scratch(0, kLargestPieceBytes);
  while (bytes.size() < most && is_readable(socket_.get(), kQuietMs)) {
    const ssize_t size = ::recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
    if (size <= 0) return;
    bytes.append(room.data(), size);
  }
}

Misbehaviour CheckClient::explain(std::string wrong) {
  read_on(wrong, kBytesToLocate);
  const std::string after = fmt::format("After {} came back correctly,", count_of(received_));
  const auto origin = locate(wrong);
  if (!origin && looks_freed(wrong, {id_, received_})) {
    return {Symptom::scribbled,
            after +
                " a few bytes came that no client had sent, and then the right ones again. "
                "Memory looks like that once it has been freed."};
  }
  if (!origin) return {Symptom::changed, after + " bytes came that no client had sent."};
  if (origin->client != id_) return {Symptom::crossed, after + " another client's bytes came."};
  if (origin->position < received_) {
    return {Symptom::repeated, fmt::format("{} the reply went back by {}.", after,
                                           count_of(received_ - origin->position))};
  }
  const std::uint64_t gap = origin->position - received_;
  std::string skipped(std::min<std::uint64_t>(gap, kBytesToLocate), '\0');
  fill_from({id_, received_}, skipped);
  read_on(wrong, kLateWithinBytes);
  // A few bytes could be found anywhere, by chance.
  if (gap >= sizeof gap && wrong.find(skipped) != std::string::npos)
    return {Symptom::reordered, fmt::format("{} the next {} came late.", after, count_of(gap))};
  return {Symptom::lost, fmt::format("{} the next {} never came.", after, count_of(gap))};
}

void converse(std::span<CheckClient> clients) {
  std::vector<CheckClient*> busy;
  for (CheckClient& client : clients) busy.push_back(&client);
  for (std::vector<pollfd> watched;; watched.clear()) {
    std::erase_if(busy, [](const CheckClient* client) { return client->is_done(); });
    if (busy.empty()) return;
    for (const CheckClient* client : busy)
      watched.push_back({client->socket_.get(), client->events(), 0});
    const auto patience_ms = static_cast<int>(busy.front()->patience_ / 1ms);
    if (::poll(watched.data(), watched.size(), patience_ms) == 0) throw busy.front()->silence();
    for (std::size_t i = 0; i < busy.size(); ++i) {
      const auto happened = static_cast<unsigned>(watched[i].revents);
      if ((happened & ~unsigned{POLLOUT}) != 0) busy[i]->read_some();
      if ((happened & unsigned{POLLOUT}) != 0) busy[i]->write_some();
    }
  }
}

}  // namespace ringside

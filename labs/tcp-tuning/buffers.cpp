// One stream of bytes, through socket buffers of several sizes.
#include <fmt/format.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <array>
#include <atomic>
#include <deque>

#include "base/units.hpp"
#include "experiments.hpp"
#include "link.hpp"
#include "load/pattern.hpp"
#include "measure/timed_rows.hpp"

namespace ringside::labs {
namespace {

constexpr unsigned kRounds = 24;
constexpr Nanos kSlice = 32ms;
constexpr Nanos kDrainTimeout = 5s;
constexpr int kKib = 1024;
// 0 leaves the sizes to the kernel.
constexpr std::array kSizesKib{0, 16, 64, 256, 1024};

void set_buffers(const Fd& socket, int bytes) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // Every kernel has Reno. With no loss its window only grows, which leaves the buffers as the one
  // limit. Under BBR, two streams with the same buffers can differ for as long as they live.
  set_option(socket, IPPROTO_TCP, TCP_CONGESTION, std::to_array("reno"));
  if (bytes == 0) return;
  // region: set-buffers
  // Before listen or connect, since the handshake fixes the window's scale.
  set_option(socket, SOL_SOCKET, SO_SNDBUF, bytes);
  set_option(socket, SOL_SOCKET, SO_RCVBUF, bytes);
  // endregion: set-buffers
}

class Stream {
 public:
  Stream(int asked_kib, std::size_t write_bytes, const Placement& placement)
      : asked_kib_(asked_kib),
        write_bytes_(write_bytes),
        link_(
            placement, [&](const Fd& socket) { set_buffers(socket, asked_kib * kKib); },
            [this](const Fd& socket) { receive(socket); }) {}

  [[nodiscard]] std::string name() const {
    return asked_kib_ == 0 ? "automatic" : fmt::format("{}-kib", asked_kib_);
  }

  // In MiB/s. The clock stops when the receiver has checked the last byte.
  TimedSlice slice() {
    const std::uint64_t sent_before = sent_;
    const Clock::time_point start = Clock::now();
    for (; Clock::now() < start + kSlice; sent_ += write_bytes_)
      send_all(link_.client(), Pattern::piece(sent_, write_bytes_));
    const Clock::time_point give_up = Clock::now() + kDrainTimeout;
    while (received_ < sent_) {
      if (Clock::now() > give_up)
        throw std::runtime_error(fmt::format("The {} row lost bytes.", name()));
      std::this_thread::yield();
    }
    const double seconds = to_seconds(Clock::now() - start);
    const double mib = static_cast<double>(sent_ - sent_before) / kBytesPerMib;
    return {{mib, seconds}, [this, mib, seconds] {
              seconds_ += seconds;
              mib_ += mib;
            }};
  }

  [[nodiscard]] Json row() const {
    Json row{{"name", name()},
             {"mib_per_s", rounded(mib_ / seconds_)},
             {"asked_kib", asked_kib_ > 0 ? Json(asked_kib_) : Json()},
             {"sndbuf_kib", get_option<int>(link_.client(), SOL_SOCKET, SO_SNDBUF) / kKib},
             {"rcvbuf_kib", rcvbuf_bytes_ / kKib}};
    if (asked_kib_ == 0) row["notes"]["asked_kib"] = "Neither option was set.";
    return row;
  }

 private:
  void receive(const Fd& socket) {
    std::vector<char> buffer(Pattern::kMaxPieceBytes);
    Clock::time_point next_check;
    for (ssize_t size = 0; (size = ::read(socket.get(), buffer.data(), buffer.size())) > 0;) {
      if (!Pattern::matches(received_, std::span(buffer).first(size)))
        throw std::runtime_error("The stream arrived changed.");
      if (Clock::now() >= next_check) {
        rcvbuf_bytes_ = get_option<int>(socket, SOL_SOCKET, SO_RCVBUF);
        next_check = Clock::now() + kSlice;
      }
      received_ += size;
    }
  }

  int asked_kib_;
  std::size_t write_bytes_;
  std::uint64_t sent_ = 0;
  std::atomic<std::uint64_t> received_ = 0;
  std::atomic<int> rcvbuf_bytes_ = 0;
  double seconds_ = 0;
  double mib_ = 0;
  Link link_;
};

}  // namespace

Json buffers(const LabRun& run) {
  const Placement placement = Placement::on(run.cpus);
  std::deque<Stream> streams;
  std::vector<TimedRow> rows;
  for (const int kib : kSizesKib) {
    Stream& stream =
        streams.emplace_back(kib, run.params.at("write_bytes").get<std::size_t>(), placement);
    rows.push_back({stream.name(), [&stream] { return stream.slice(); }});
  }
  run_interleaved(rows, kRounds, placement, kOtherEnd);

  Json table = Json::array();
  for (const Stream& stream : streams) table.push_back(stream.row());
  const Json comparisons = compare_with_first(rows, "mib_per_s", Better::higher);
  Json claims = judge_comparisons(run.manifest, run.params, comparisons);
  const int asked = table[1].at("asked_kib");
  const int granted = table[1].at("rcvbuf_kib");
  claims.push_back(verdict_on(
      run.manifest, "kernel-doubles", granted == 2 * asked,
      fmt::format("The socket asked for {} KiB, and read back {} KiB.", asked, granted)));
  return {{"rows", table}, {"comparisons", comparisons}, {"claims", claims}};
}

}  // namespace ringside::labs

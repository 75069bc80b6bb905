// Raw echo: a request is the next `payload_bytes` of the stream, and ends when they have come back.
#include <vector>

#include "load/codec.hpp"
#include "load/pattern.hpp"

namespace ringside {
namespace {

class TcpCodec final : public Codec {
 public:
  explicit TcpCodec(CodecSetup setup)
      : setup_(std::move(setup)),
        start_(Pattern::start_of(setup_.connection)),
        began_(setup_.max_in_flight) {}

  void begin(Clock::time_point began, std::string_view /*traceparent*/) override {
    began_[begun_++ % began_.size()] = began;
  }

  std::span<const char> output() override {
    return Pattern::piece(start_ + sent_bytes_, requested_bytes() - sent_bytes_);
  }

  void sent(std::size_t bytes) override { sent_bytes_ += bytes; }

  Fault receive(std::span<const char> bytes) override {
    while (!bytes.empty()) {
      // A stream has no frames to recover by: after one wrong byte, none can be trusted.
      if (answered_ == begun_) return kUnaskedBytes;
      const std::size_t missing = ((answered_ + 1) * setup_.payload_bytes) - echoed_bytes_;
      const auto part = bytes.first(std::min(missing, bytes.size()));
      if (!Pattern::matches(start_ + echoed_bytes_, part)) return kWrongBytes;
      echoed_bytes_ += part.size();
      bytes = bytes.subspan(part.size());
      if (part.size() == missing) setup_.on_answer(began_[answered_++ % began_.size()], {});
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::uint64_t requested_bytes() const { return begun_ * setup_.payload_bytes; }

  CodecSetup setup_;
  std::uint64_t start_;
  std::vector<Clock::time_point> began_;
  std::uint64_t begun_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t sent_bytes_ = 0;
  std::uint64_t echoed_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Codec> make_tcp_codec(CodecSetup setup) {
  return std::make_unique<TcpCodec>(std::move(setup));
}

}  // namespace ringside

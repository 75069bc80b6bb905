// Unary gRPC calls over nghttp2. gRPC's own client brings threads and an event loop, and costs
// about as much as its server: a row driven by it would differ from the others in more than the
// server.
#include <fmt/format.h>
#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <vector>

#include "load/codec.hpp"
#include "load/pattern.hpp"

namespace ringside {
namespace {

constexpr std::size_t kOutputBatchBytes = std::size_t{256} * 1024;
constexpr std::size_t kRetriesPerCall = 3;
constexpr std::int32_t kWindowBytes = 1 << 30;  // Flow control should not be what is measured.

// What precedes the payload: gRPC's five-byte prefix, then protobuf's tag and length for field 1.
// Request and response have the same one field, so the answer must equal the call byte for byte.
std::string message_head(std::size_t payload_bytes) {
  std::string field = "\x0a";
  std::size_t length = payload_bytes;
  for (; length >= 0x80; length >>= 7U) field += static_cast<char>(length | 0x80U);
  field += static_cast<char>(length);
  std::string head(1, '\0');
  for (const unsigned shift : {24U, 16U, 8U, 0U}) {
    head += static_cast<char>((field.size() + payload_bytes) >> shift);
  }
  return head + field;
}

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND",
     "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED",
     "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"});

// Like every gRPC client, this reads a status that it does not know as UNKNOWN.
std::string_view status_name(std::string_view digits) {
  std::size_t code = kStatusNames.size();
  std::from_chars(digits.data(), digits.data() + digits.size(), code);
  return code < kStatusNames.size() ? kStatusNames.at(code) : "UNKNOWN";
}

constexpr std::uint8_t kNoCopy = NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE;

nghttp2_nv header(std::string_view name, std::string_view value, std::uint8_t flags = kNoCopy) {
  // nghttp2 wants mutable pointers, and only reads through them.
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), flags};
}

class GrpcCodec final : public Codec {
 public:
  explicit GrpcCodec(CodecSetup setup)
      : setup_(std::move(setup)),
        head_(message_head(setup_.payload_bytes)),
        position_(Pattern::start_of(setup_.connection)),
        calls_(setup_.max_in_flight) {
    for (Call& call : calls_) idle_.push_back(&call);
    open_session();
  }

  void begin(Clock::time_point began, std::string_view traceparent) override {
    Call* call = idle_.back();
    idle_.pop_back();
    *call = {.began = began, .position = position_, .traceparent = std::string(traceparent)};
    position_ += setup_.payload_bytes;
    submit(*call);
  }

  std::span<const char> output() override {
    if (output_sent_ == output_.size()) {
      output_.clear();
      output_sent_ = 0;
      while (output_.size() < kOutputBatchBytes) {
        const std::uint8_t* frame = nullptr;
        const nghttp2_ssize size = ::nghttp2_session_mem_send2(session_.get(), &frame);
        if (size <= 0) break;
        output_ += as_text(frame, size);
      }
    }
    return std::span(output_).subspan(output_sent_);
  }

  void sent(std::size_t bytes) override { output_sent_ += bytes; }

  Fault receive(std::span<const char> bytes) override {
    const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    const bool parsed = ::nghttp2_session_mem_recv2(session_.get(), data, bytes.size()) >= 0;
    if (goaway_error_ != NGHTTP2_NO_ERROR) {
      return fmt::format("the server sent GOAWAY with {}", ::nghttp2_http2_strerror(goaway_error_));
    }
    // When nghttp2 meets a protocol error, it allows no more requests.
    if (!parsed || (!draining_ && ::nghttp2_session_check_request_allowed(session_.get()) == 0))
      return "the server did not speak valid HTTP/2";
    return std::nullopt;
  }

  [[nodiscard]] bool is_retired() const override {
    return draining_ && std::ranges::none_of(calls_, [&](const Call& call) {
             return call.active && call_of(session_.get(), call.attempt.stream) != nullptr;
           });
  }

  Fault restart() override {
    open_session();
    output_.clear();
    output_sent_ = 0;
    draining_ = false;
    for (Call& call : calls_) {
      if (call.active && !retry(call)) return "the server sent GOAWAY on every connection";
    }
    return std::nullopt;
  }

 private:
  // One try at a call, on one stream.
  struct Attempt {
    std::int32_t stream = 0;  // 0 while it waits for the next connection.
    std::size_t written = 0;
    std::size_t echoed = 0;
    bool changed = false;
    unsigned http_status = 0;
    std::string_view grpc_status;
  };

  struct Call {
    Clock::time_point began;
    std::uint64_t position = 0;  // Of its payload in the pattern.
    std::string traceparent;
    bool active = false;
    Attempt attempt;
  };

  // nghttp2 holds a stream back while the server's limit on concurrent streams is reached.
  void submit(Call& call) {
    call.active = true;
    call.attempt = {};
    if (draining_) return;
    const std::array headers{
        header(":method", "POST"),
        header(":scheme", "http"),
        header(":path", "/ringside.v1.Echo/Echo"),
        header(":authority", setup_.authority),
        header("content-type", "application/grpc"),
        header("te", "trailers"),
        header("traceparent", call.traceparent, NGHTTP2_NV_FLAG_NO_INDEX),
    };
    const std::size_t count = headers.size() - (call.traceparent.empty() ? 1 : 0);
    const nghttp2_data_provider2 body{.source = {.ptr = &call}, .read_callback = write_body};
    call.attempt.stream =
        ::nghttp2_submit_request2(session_.get(), nullptr, headers.data(), count, &body, &call);
    if (call.attempt.stream < 0) throw std::bad_alloc();
    draining_ = call.attempt.stream == INT32_MAX;  // The last id that a connection has.
  }

  // A call that the server has not processed may be sent again (RFC 9113, section 8.7), and its
  // latency still counts from the first try. Returns false if the server seems to take none.
  bool retry(Call& call) {
    if (++retries_since_answer_ > kRetriesPerCall * calls_.size()) return false;
    submit(call);
    return true;
  }

  [[nodiscard]] Fault fault_of(const Attempt& attempt, std::uint32_t error) const {
    if (error != NGHTTP2_NO_ERROR)
      return fmt::format("the stream was reset with {}", ::nghttp2_http2_strerror(error));
    if (attempt.grpc_status.empty() && attempt.http_status > 0 && attempt.http_status != 200)
      return fmt::format("the answer had HTTP status {}", attempt.http_status);
    if (attempt.grpc_status.empty()) return "the answer had no gRPC status";
    if (attempt.grpc_status != "OK")
      return fmt::format("the call ended with {}", attempt.grpc_status);
    if (attempt.changed || attempt.echoed != message_bytes()) return kWrongBytes;
    return std::nullopt;
  }

  [[nodiscard]] std::size_t message_bytes() const { return head_.size() + setup_.payload_bytes; }

  // The longest contiguous part of the call's message that starts at the offset.
  [[nodiscard]] std::span<const char> message_from(const Call& call, std::size_t offset) const {
    if (offset < head_.size()) return std::span(head_).subspan(offset);
    return Pattern::piece(call.position + offset - head_.size(), message_bytes() - offset);
  }

  static GrpcCodec& self(void* codec) { return *static_cast<GrpcCodec*>(codec); }

  static Call* call_of(nghttp2_session* session, std::int32_t stream) {
    return static_cast<Call*>(::nghttp2_session_get_stream_user_data(session, stream));
  }

  static nghttp2_ssize write_body(nghttp2_session* /*session*/, std::int32_t /*stream*/,
                                  std::uint8_t* out, std::size_t room, std::uint32_t* flags,
                                  nghttp2_data_source* source, void* codec) {
    Call& call = *static_cast<Call*>(source->ptr);
    std::size_t& written = call.attempt.written;
    const std::size_t size = std::min(room, self(codec).message_bytes() - written);
    for (std::size_t done = 0; done < size;) {
      const auto part = self(codec).message_from(call, written + done);
      const std::size_t taken = std::min(part.size(), size - done);
      std::copy_n(part.data(), taken, reinterpret_cast<char*>(out) + done);
      done += taken;
    }
    written += size;
    if (written == self(codec).message_bytes()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<nghttp2_ssize>(size);
  }

  static int on_data(nghttp2_session* session, std::uint8_t /*flags*/, std::int32_t stream,
                     const std::uint8_t* data, std::size_t size, void* codec) {
    Call* call = call_of(session, stream);
    if (call == nullptr) return 0;
    Attempt& attempt = call->attempt;
    attempt.changed |= size > self(codec).message_bytes() - attempt.echoed;
    for (std::string_view rest = as_text(data, size); !rest.empty() && !attempt.changed;) {
      const auto expected = self(codec).message_from(*call, attempt.echoed);
      const std::size_t common = std::min(expected.size(), rest.size());
      attempt.changed = !rest.starts_with({expected.data(), common});
      attempt.echoed += common;
      rest.remove_prefix(common);
    }
    return 0;
  }

  static int on_header(nghttp2_session* session, const nghttp2_frame* frame,
                       const std::uint8_t* name, std::size_t name_size, const std::uint8_t* value,
                       std::size_t value_size, std::uint8_t /*flags*/, void* /*codec*/) {
    const std::string_view field = as_text(name, name_size);
    if (field != "grpc-status" && field != ":status") return 0;
    Call* call = call_of(session, frame->hd.stream_id);
    if (call == nullptr) return 0;
    const std::string_view text = as_text(value, value_size);
    if (field == ":status") {
      std::from_chars(text.data(), text.data() + text.size(), call->attempt.http_status);
    } else {
      call->attempt.grpc_status = status_name(text);
    }
    return 0;
  }

  // nghttp2 goes on to close the streams that a GOAWAY did not take, as refused.
  static int on_frame(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* codec) {
    if (frame->hd.type != NGHTTP2_GOAWAY) return 0;
    self(codec).draining_ = true;
    self(codec).goaway_error_ = frame->goaway.error_code;
    return 0;
  }

  static int on_close(nghttp2_session* session, std::int32_t stream, std::uint32_t error,
                      void* codec) {
    if (Call* call = call_of(session, stream)) self(codec).close(*call, error);
    return 0;
  }

  void close(Call& call, std::uint32_t error) {
    if (error == NGHTTP2_REFUSED_STREAM && (draining_ || retry(call))) return;
    const Fault fault = fault_of(call.attempt, error);
    if (error != NGHTTP2_REFUSED_STREAM) retries_since_answer_ = 0;
    call.active = false;
    idle_.push_back(&call);
    if (!call.traceparent.empty()) setup_.on_traced_answer(!fault);
    setup_.on_answer(call.began, fault);
  }

  void open_session() {
    nghttp2_session_callbacks* callbacks = nullptr;
    if (::nghttp2_session_callbacks_new(&callbacks) != 0) throw std::bad_alloc();
    ::nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    ::nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    ::nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    ::nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_session* session = nullptr;
    const int result = ::nghttp2_session_client_new(&session, callbacks, this);
    ::nghttp2_session_callbacks_del(callbacks);
    if (result != 0) throw std::bad_alloc();
    session_.reset(session);

    const std::array<nghttp2_settings_entry, 2> settings{{
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindowBytes},
    }};
    ::nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
    ::nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, kWindowBytes);
  }

  CodecSetup setup_;
  std::string head_;
  std::uint64_t position_;
  std::vector<Call> calls_;
  std::vector<Call*> idle_;
  std::string output_;
  std::size_t output_sent_ = 0;
  bool draining_ = false;  // This connection takes no new call.
  std::uint32_t goaway_error_ = NGHTTP2_NO_ERROR;
  std::size_t retries_since_answer_ = 0;
  std::unique_ptr<nghttp2_session, decltype(&::nghttp2_session_del)> session_{
      nullptr, &::nghttp2_session_del};
};

}  // namespace

std::unique_ptr<Codec> make_grpc_codec(CodecSetup setup) {
  return std::make_unique<GrpcCodec>(std::move(setup));
}

}  // namespace ringside

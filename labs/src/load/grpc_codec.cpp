// Unary gRPC calls over nghttp2. gRPC's own client brings threads and an event loop, and costs
// about as much as its server: a row driven by it would differ from the others in more than the
// server.
#include <nghttp2/nghttp2.h>

#include <array>
#include <string_view>
#include <vector>

#include "load/codec.hpp"
#include "load/pattern.hpp"

namespace ringside {
namespace {

constexpr std::size_t kOutputBatchBytes = std::size_t{256} * 1024;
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
    *call = {.began = began, .position = position_, .traced = !traceparent.empty()};
    position_ += setup_.payload_bytes;
    const std::array headers{
        header(":method", "POST"),
        header(":scheme", "http"),
        header(":path", "/ringside.v1.Echo/Echo"),
        header(":authority", setup_.authority),
        header("content-type", "application/grpc"),
        header("te", "trailers"),
        header("traceparent", traceparent, NGHTTP2_NV_FLAG_NO_INDEX),
    };
    const std::size_t count = headers.size() - (call->traced ? 0 : 1);
    const nghttp2_data_provider2 body{.source = {.ptr = call}, .read_callback = write_body};
    if (::nghttp2_submit_request2(session_.get(), nullptr, headers.data(), count, &body, call) <
        0) {
      throw std::runtime_error("the HTTP/2 connection can take no more calls");
    }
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

  bool receive(std::span<const char> bytes) override {
    const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    return ::nghttp2_session_mem_recv2(session_.get(), data, bytes.size()) >= 0 &&
           ::nghttp2_session_check_request_allowed(session_.get()) != 0;
  }

 private:
  struct Call {
    Clock::time_point began;
    std::uint64_t position = 0;  // Of its payload in the pattern.
    bool traced = false;
    std::size_t written = 0;
    std::size_t echoed = 0;
    bool changed = false;
    bool status_ok = false;
  };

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
    const std::size_t size = std::min(room, self(codec).message_bytes() - call.written);
    for (std::size_t done = 0; done < size;) {
      const auto part = self(codec).message_from(call, call.written + done);
      const std::size_t taken = std::min(part.size(), size - done);
      std::copy_n(part.data(), taken, reinterpret_cast<char*>(out) + done);
      done += taken;
    }
    call.written += size;
    if (call.written == self(codec).message_bytes()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<nghttp2_ssize>(size);
  }

  static int on_data(nghttp2_session* session, std::uint8_t /*flags*/, std::int32_t stream,
                     const std::uint8_t* data, std::size_t size, void* codec) {
    Call* call = call_of(session, stream);
    if (call == nullptr) return 0;
    call->changed |= size > self(codec).message_bytes() - call->echoed;
    for (std::string_view rest = as_text(data, size); !rest.empty() && !call->changed;) {
      const auto expected = self(codec).message_from(*call, call->echoed);
      const std::size_t common = std::min(expected.size(), rest.size());
      call->changed = !rest.starts_with({expected.data(), common});
      call->echoed += common;
      rest.remove_prefix(common);
    }
    return 0;
  }

  static int on_header(nghttp2_session* session, const nghttp2_frame* frame,
                       const std::uint8_t* name, std::size_t name_size, const std::uint8_t* value,
                       std::size_t value_size, std::uint8_t /*flags*/, void* /*codec*/) {
    if (as_text(name, name_size) != "grpc-status") return 0;
    if (Call* call = call_of(session, frame->hd.stream_id)) {
      call->status_ok = as_text(value, value_size) == "0";
    }
    return 0;
  }

  static int on_close(nghttp2_session* session, std::int32_t stream, std::uint32_t error,
                      void* codec) {
    Call* call = call_of(session, stream);
    if (call == nullptr) return 0;
    const bool intact = error == NGHTTP2_NO_ERROR && call->status_ok && !call->changed &&
                        call->echoed == self(codec).message_bytes();
    self(codec).idle_.push_back(call);
    if (call->traced) self(codec).setup_.on_traced_answer(intact);
    self(codec).setup_.on_answer(call->began, intact);
    return 0;
  }

  void open_session() {
    nghttp2_session_callbacks* callbacks = nullptr;
    if (::nghttp2_session_callbacks_new(&callbacks) != 0) throw std::bad_alloc();
    ::nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    ::nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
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
  std::unique_ptr<nghttp2_session, decltype(&::nghttp2_session_del)> session_{
      nullptr, &::nghttp2_session_del};
};

}  // namespace

std::unique_ptr<Codec> make_grpc_codec(CodecSetup setup) {
  return std::make_unique<GrpcCodec>(std::move(setup));
}

}  // namespace ringside

#include "telemetry/outbox.hpp"

#include <opentelemetry/sdk/common/base64.h>
#include <poll.h>

#include "base/output.hpp"

namespace ringside {
namespace {

constexpr std::array kSignalNames{"metrics", "traces", "logs"};

bool reader_keeps_up() {
  pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT, .revents = 0};
  return ::poll(&output, 1, 0) > 0;
}

}  // namespace

void Outbox::add(Signal signal, std::string_view request) {
  if (request.size() > kMaxBatchBytes) {
    ++dropped_;
    return;
  }
  auto& batches = batches_.at(static_cast<std::size_t>(signal));
  if (batches.empty() || batches.back().size() + request.size() > kMaxBatchBytes)
    batches.emplace_back();
  // A request is one repeated field, so two of them end to end are one request with both.
  batches.back() += request;
}

Service::Sink Outbox::sink() {
  return [this](Signal signal, std::string_view request) { add(signal, request); };
}

void Outbox::flush() { write(false); }
void Outbox::flush_last() { write(true); }

void Outbox::write(bool last) {
  const bool reader_ready = last || reader_keeps_up();
  for (std::size_t signal = 0; signal < batches_.size(); ++signal) {
    for (const std::string& batch : std::exchange(batches_[signal], {})) {
      const std::string text = opentelemetry::sdk::common::Base64Escape(batch);
      if (reader_ready && text.size() + (last ? 0 : kept_bytes_) <= left_bytes_) {
        left_bytes_ -= text.size();
        emit("otlp", {{"signal", kSignalNames.at(signal)}, {"data", text}});
      } else {
        ++dropped_;
      }
    }
  }
}

}  // namespace ringside

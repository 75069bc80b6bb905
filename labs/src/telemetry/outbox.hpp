#pragma once

#include <array>
#include <string>
#include <vector>

#include "telemetry/service.hpp"

namespace ringside {

// Holds a run's OTLP until it is safe to write it, as lines of the run's output. When the reader is
// behind, or the run's budget is spent, telemetry is dropped so that results are not.
class Outbox : NonMovable {
 public:
  static constexpr std::size_t kBudgetBytes = std::size_t{4} * 1024 * 1024;
  // With base64's third on top, a line stays under the backend's 256 KiB.
  static constexpr std::size_t kMaxBatchBytes = std::size_t{128} * 1024;

  explicit Outbox(std::size_t budget_bytes = kBudgetBytes) : left_bytes_(budget_bytes) {}

  void add(Signal signal, std::string_view request);
  [[nodiscard]] Service::Sink sink();

  // Call these only between slices. The last flush carries the totals, so it waits for the reader,
  // and has a share of the budget kept for it.
  void flush();
  void flush_last();

  void count_dropped(std::uint64_t batches) { dropped_ += batches; }
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  void write(bool last);

  std::array<std::vector<std::string>, 3> batches_;  // By signal.
  std::size_t left_bytes_;
  std::size_t kept_bytes_ = left_bytes_ / 8;
  std::uint64_t dropped_ = 0;
};

}  // namespace ringside

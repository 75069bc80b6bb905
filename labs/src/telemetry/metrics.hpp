// Readings of the meters, in the form in which they are exported.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/protocol.hpp"
#include "telemetry/meters.hpp"

namespace ringside {

using Attributes = std::vector<std::pair<std::string_view, std::string_view>>;

inline constexpr std::string_view kRowAttribute = "ringside.row";

// As the semantic conventions name them in version 1.44.
Attributes rpc_attributes(std::string_view method, std::string_view status);

struct Distribution {
  std::vector<double> bounds;
  std::vector<std::uint64_t> counts;
  double sum = 0;

  static Distribution of(const DurationMeter& meter);  // In seconds.
  [[nodiscard]] std::uint64_t count() const;
};

// A reading of one instrument. Counters and histograms are totals since the service began.
struct Metric {
  enum class Kind : std::uint8_t { counter, gauge, histogram };
  struct Point {
    Attributes attributes;
    std::variant<double, Distribution> value;
  };

  Kind kind;
  std::string_view name;
  std::string_view unit;
  std::vector<Point> points;
};

std::vector<Metric> read_meters(const ServerMeters& meters, Protocol protocol);

}  // namespace ringside

#include "telemetry/metrics.hpp"

#include <numeric>

namespace ringside {
namespace {

Metric counter(std::string_view name, std::string_view unit, const Counter& total) {
  return {Metric::Kind::counter, name, unit, {{{}, static_cast<double>(total)}}};
}

std::vector<Metric> stream_metrics(const ServerMeters& meters) {
  const Distribution batches{.bounds = {kBatchBounds.begin(), kBatchBounds.end()},
                             .counts = {meters.batches.begin(), meters.batches.end()},
                             .sum = static_cast<double>(meters.batched_events)};
  return {counter("ringside.server.requests", "{request}", meters.requests),
          counter("ringside.server.received", "By", meters.received_bytes),
          counter("ringside.server.connections", "{connection}", meters.connections),
          {Metric::Kind::histogram, "ringside.server.batch.size", "{event}", {{{}, batches}}}};
}

std::vector<Metric> rpc_metrics(const ServerMeters& meters) {
  Metric durations{Metric::Kind::histogram, "rpc.server.call.duration", "s", {}};
  Metric calls{Metric::Kind::counter, "ringside.server.calls", "{call}", {}};
  for (std::size_t method = 0; method < kRpcMethods.size(); ++method) {
    for (std::size_t status = 0; status < kRpcStatuses.size(); ++status) {
      const auto seen = Distribution::of(meters.calls[method][status]);
      // Good echoes are reported from zero, since a rate misses all before a series' first sample.
      if (seen.count() == 0 && (method != 0 || status != 0)) continue;
      const Attributes attributes = rpc_attributes(kRpcMethods[method], kRpcStatuses[status]);
      durations.points.push_back({attributes, seen});
      calls.points.push_back({attributes, static_cast<double>(seen.count())});
    }
  }
  return {durations, calls};
}

}  // namespace

Attributes rpc_attributes(std::string_view method, std::string_view status) {
  return {
      {"rpc.system.name", "grpc"}, {"rpc.method", method}, {"rpc.response.status_code", status}};
}

Distribution Distribution::of(const DurationMeter& meter) {
  Distribution read{.counts = {meter.counts.begin(), meter.counts.end()},
                    .sum = to_seconds(Nanos(meter.sum_ns))};
  for (const Nanos bound : kDurationBounds) read.bounds.push_back(to_seconds(bound));
  return read;
}

std::uint64_t Distribution::count() const { return std::reduce(counts.begin(), counts.end()); }

std::vector<Metric> read_meters(const ServerMeters& meters, Protocol protocol) {
  return protocol == Protocol::grpc ? rpc_metrics(meters) : stream_metrics(meters);
}

}  // namespace ringside

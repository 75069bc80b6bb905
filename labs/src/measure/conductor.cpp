#include "measure/conductor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/host.hpp"
#include "measure/output.hpp"

namespace ringside {
namespace {

constexpr Nanos kRoundSlice = 32ms;  // Roughly: the rounds are made to divide the time evenly.
constexpr unsigned kFewestSlices = 4;
constexpr int kWarmUpRounds = 3;
constexpr Nanos kWarmUpSlice = 40ms;
constexpr Nanos kBetweenSamples = 600ms;  // Whoever draws them may be sharing our cores.
constexpr std::uint64_t kRequestsPerOpenSlice = 20;

bool counts_calls(const RowSpec& row) { return row.server->protocol == Protocol::tcp; }

}  // namespace

Placement Placement::on(std::span<const int> cpus) {
  return {.generator_cpu = cpus[0],
          .server_cpu = cpus[std::min<std::size_t>(1, cpus.size() - 1)],
          .spare_cpu = cpus.size() > 2 ? cpus[2] : -1};
}

Conductor::Conductor(std::span<const RowSpec> rows, const Workload& workload,
                     const Placement& placement, Nanos planned)
    : workload_(workload), placement_(placement), planned_(planned) {
  // Without a spare core, a polling thread stays with its server and leaves the generator alone.
  const int poller_cpu = placement.spare_cpu >= 0 ? placement.spare_cpu : placement.server_cpu;
  for (const RowSpec& spec : rows) {
    Row row;
    row.spec = spec;
    row.process = std::make_unique<ServerProcess>(*spec.server, placement.server_cpu, poller_cpu);
    try {
      row.endpoint = row.process->await_ready();
      rows_.push_back(std::move(row));
    } catch (const UnsupportedHost& error) {
      if (!spec.optional) throw;
      unavailable_[spec.name] = error.what();
    }
  }
  pin_to(std::array{placement.generator_cpu});
}

void Conductor::warm_up() {
  for (int round = 0; round < kWarmUpRounds; ++round) {
    for (Row& row : rows_) {
      row.mean_latency = run_slice(row, {.length = kWarmUpSlice}).tally.load.mean_latency();
      if (round != 1) emit_sample(row, "warmup");
    }
  }
}

std::vector<Series> Conductor::measure(const Stage& stage) {
  // A multiple of every stride that leaves kFewestSlices, so all rows get the same time.
  const auto wanted = static_cast<unsigned>(
      std::max<std::int64_t>(stage.time_per_row / kRoundSlice, kFewestSlices));
  const unsigned longest_stride = std::max(1U, std::bit_floor(wanted / kFewestSlices));
  const unsigned rounds = (wanted + longest_stride / 2) / longest_stride * longest_stride;
  const Nanos round_slice = stage.time_per_row / rounds;

  std::vector<Series> results(rows_.size());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    Series& series = results[i];
    series.name = rows_[i].spec.name;
    series.counts_calls = counts_calls(rows_[i].spec);
    series.rate_per_s = stage.rates_per_s.empty() ? 0 : stage.rates_per_s[i];
    // Half as much again as the rule asks, since the warm-up's latency is only an estimate.
    const Nanos needed = series.rate_per_s == 0
                             ? rows_[i].mean_latency * kLatenciesPerSlice * 3 / 2
                             : from_seconds(kRequestsPerOpenSlice / series.rate_per_s);
    while (series.stride < longest_stride && round_slice * series.stride < needed)
      series.stride *= 2;
    series.slice_length = round_slice * series.stride;
  }

  std::vector<std::size_t> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  Clock::time_point last_samples = Clock::now();
  for (unsigned round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random_);
    for (const std::size_t i : order) {
      Series& series = results[i];
      // A long slice runs in the middle of the rounds that it will be paired with.
      if (round % series.stride != series.stride / 2) continue;
      series.slices.push_back(run_slice(rows_[i], {.length = series.slice_length,
                                                   .rate_per_s = series.rate_per_s,
                                                   .catch_up = series.slice_length}));
      series.latencies.add(slice_latencies_);
    }
    done_ += round_slice;
    if (round + 1 == rounds || Clock::now() - last_samples >= kBetweenSamples) {
      for (Row& row : rows_) emit_sample(row, stage.phase);
      last_samples = Clock::now();
    }
  }
  return results;
}

Nanos Conductor::server_cpu() const {
  Nanos sum{};
  for (const Row& row : rows_) sum += row.process->total_cpu();
  return sum;
}

Slice Conductor::run_slice(Row& row, const SlicePlan& plan) {
  if (!row.generator || row.generator->lost_connections()) {
    row.process->require_alive();
    row.generator.reset();
    const Idle idle = placement_.shares_cpu() ? Idle::sleep : Idle::spin;
    row.generator =
        std::make_unique<Generator>(row.endpoint, row.spec.server->protocol, workload_, idle);
  }
  // What the server did while it was not its turn is no cost of these requests.
  row.process->take_usage();
  slice_latencies_.clear();
  Slice slice;
  slice.tally.load = row.generator->run(plan, slice_latencies_);
  slice.tally.server = row.process->take_usage();
  slice.p99 = slice_latencies_.at_percentile(99);
  if (slice.tally.load.requests == 0) {
    throw std::runtime_error(fmt::format("The {} server answered none of {} requests correctly.",
                                         row.spec.name, slice.tally.load.errors));
  }
  row.unreported += slice.tally;
  row.unreported_latencies.add(slice_latencies_);
  return slice;
}

void Conductor::emit_sample(Row& row, std::string_view phase) {
  const LoadTally& load = row.unreported.load;
  if (load.requests == 0) return;
  Json sample{{"name", row.spec.name},
              {"t_s", rounded(to_seconds(Clock::now() - started_))},
              {"progress", std::min(1.0, rounded(to_seconds(done_) / to_seconds(planned_)))},
              {"phase", phase},
              {"req_per_s", rounded(load.req_per_s())},
              {"p50_us", rounded(to_micros(row.unreported_latencies.at_percentile(50)))},
              {"p99_us", rounded(to_micros(row.unreported_latencies.at_percentile(99)))},
              {"errors", load.errors}};
  if (counts_calls(row.spec)) sample["syscalls"] = row.unreported.server.calls.syscalls;
  emit("sample", sample);
  row.unreported = {};
  row.unreported_latencies.clear();
}

}  // namespace ringside

#include "measure/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/host.hpp"
#include "base/output.hpp"
#include "servers/grpc.hpp"
#include "servers/outside.hpp"

namespace ringside {
namespace {

constexpr Nanos kRoundSlice = 32ms;  // Roughly: the rounds are made to divide the time evenly.
constexpr unsigned kMinSlices = 4;
constexpr unsigned kBlocks = 12;
constexpr int kWarmUpRounds = 3;
constexpr Nanos kWarmUpSlice = 40ms;
constexpr Nanos kRampUp = 8ms;            // Unrecorded, while a new connection opens its windows.
constexpr Nanos kSampleInterval = 600ms;  // Whoever draws them may be sharing our cores.
constexpr std::uint64_t kRequestsPerOpenSlice = 20;
constexpr std::uint64_t kMinCountedRequests = 500;  // In a slice that ends by count.
constexpr Nanos kCountedSliceTimeout = 10s;
constexpr Nanos kStall = 2s;  // A slice that overruns by this much, in a row that may stall.
constexpr Nanos kStopTimeout = 2s;
constexpr double kMostCpuOutOfTurn = 0.03;  // Of the core, for an outside server.
constexpr double kSpansPerCall = 2;         // The call, and its handler.

constexpr ServerKind kCollector{"collector", Protocol::grpc, serve_span_counter};

bool counts_calls(const RowSpec& row) {
  return row.server->protocol != Protocol::grpc && !is_outside(*row.server);
}

// A collector, or a route's helper, must be able to use the generator's core.
bool needs_third_process(const RowSpec& row) { return row.needs_collector() || row.route; }

unsigned max_stride(unsigned rounds) { return std::max(1U, std::bit_floor(rounds / kMinSlices)); }

unsigned rounds_of(const LoadPhase& phase, const Workload& workload) {
  if (phase.requests_per_row > 0) {
    // In a closed loop, a slice of n requests for each one in flight lasts n mean latencies or
    // more.
    const std::uint64_t per_slice = std::max<std::uint64_t>(
        kMinCountedRequests, std::uint64_t{workload.in_flight()} * kLatenciesPerSlice);
    return std::max<unsigned>(phase.requests_per_row / per_slice, kMinSlices);
  }
  // A multiple of every stride that leaves kMinSlices, so all rows get the same time.
  const auto wanted =
      static_cast<unsigned>(std::max<std::int64_t>(phase.time_per_row / kRoundSlice, kMinSlices));
  const unsigned stride = max_stride(wanted);
  return (wanted + stride / 2) / stride * stride;
}

SlicePlan slice_of(const LoadPhase& phase, const Series& series, unsigned round, unsigned rounds) {
  if (const std::uint64_t all = phase.requests_per_row; all > 0) {
    return {.length = kCountedSliceTimeout,
            .max_requests = all * (round + 1) / rounds - all * round / rounds};
  }
  return {.length = series.slice_length,
          .rate_per_s = series.rate_per_s,
          .catch_up = series.slice_length};
}

}  // namespace

Placement Placement::on(std::span<const int> cpus) {
  return {.generator_cpu = cpus[0],
          .server_cpus = {cpus[std::min<std::size_t>(1, cpus.size() - 1)]},
          .spare_cpu = cpus.size() > 2 ? cpus[2] : -1};
}

Placement Placement::spread_over(std::span<const int> cpus) {
  return {.generator_cpu = cpus[0],
          .server_cpus = {cpus.begin() + (cpus.size() > 2 ? 1 : 0), cpus.end()}};
}

std::set<int> Placement::cpus_in_use() const {
  std::set<int> cpus(server_cpus.begin(), server_cpus.end());
  cpus.insert(generator_cpu);
  return cpus;
}

InterleavedBenchmark::InterleavedBenchmark(std::span<const RowSpec> rows, const Workload& workload,
                                           const Placement& placement, Nanos planned,
                                           RunTelemetry* telemetry)
    : workload_(workload),
      placement_(placement),
      idle_(placement.shares_cpu() || std::ranges::any_of(rows, needs_third_process) ? Idle::sleep
                                                                                     : Idle::spin),
      planned_(planned) {
  for (const RowSpec& spec : rows) {
    try {
      rows_.push_back(start(spec, telemetry));
    } catch (const UnsupportedHost& error) {
      unavailable_[spec.name] = error.what();
      if (rows_.empty() && &spec == &rows.back()) throw;
    }
  }
  pin_to(std::array{placement.generator_cpu});
  pauses_.start();
  if (telemetry == nullptr) return;
  telemetry_.emplace(*telemetry, planned * rows_.size());
  for (const Row& row : rows_) {
    const Protocol protocol = row.spec.server->protocol;
    telemetry_->add_row(
        row.spec.name, protocol, *row.process,
        protocol == Protocol::grpc && row.spec.telemetry == TelemetryLevel::sampled);
  }
}

InterleavedBenchmark::Row InterleavedBenchmark::start(const RowSpec& spec,
                                                      const RunTelemetry* telemetry) const {
  Row row{.spec = spec};
  const Route route = spec.route.value_or(Route{});
  ServerSetup setup{
      .cpus = placement_.server_cpus,
      // Without a spare core, a polling thread stays with its server and leaves the generator
      // alone.
      .spare_cpu = placement_.spare_cpu >= 0 ? placement_.spare_cpu : placement_.server_cpus[0],
      .metered = spec.telemetry != TelemetryLevel::off,
      .endpoint = route.server,
      .handler = spec.handler,
      .connection_buffer_bytes = spec.connection_buffer_bytes,
      .command = spec.command};
  if (spec.needs_collector()) {
    row.collector = std::make_unique<ServerProcess>(
        kCollector, ServerSetup{.cpus = {placement_.generator_cpu}});
    setup.make_tracer = [&, collector = row.collector->await_ready()](const Service::Sink&) {
      const Export when =
          spec.telemetry == TelemetryLevel::all_batched ? Export::batched : Export::at_once;
      return Service::tracing_to(collector, {spec.name, "stand-in"}, when);
    };
  } else if (telemetry != nullptr && setup.metered && spec.server->protocol == Protocol::grpc) {
    setup.make_tracer = [&](Service::Sink sink) {
      return Service::into(std::move(sink), telemetry->identity().named(spec.name),
                           Export::batched);
    };
  }
  row.process = std::make_unique<ServerProcess>(*spec.server, setup);
  row.endpoint = route.client;
  row.endpoint.port = row.process->await_ready().port;
  return row;
}

void InterleavedBenchmark::warm_up() {
  if (telemetry_) telemetry_->begin_phase("warmup");
  for (int round = 0; round < kWarmUpRounds; ++round) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].stalled) continue;
      rows_[i].mean_latency = run_slice(i, {.length = kWarmUpSlice}).tally.load.mean_latency();
      if (round != 1) emit_sample(rows_[i], "warmup");
    }
  }
}

std::vector<Series> InterleavedBenchmark::plan_series(const LoadPhase& phase,
                                                      unsigned rounds) const {
  const Nanos round_slice = phase.time_per_row / rounds;
  const unsigned longest = phase.requests_per_row > 0 ? 1 : max_stride(rounds);
  std::vector<Series> results(rows_.size());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    Series& series = results[i];
    series.name = rows_[i].spec.name;
    series.counts_calls = counts_calls(rows_[i].spec);
    series.rate_per_s = phase.rates_per_s.empty() ? 0 : phase.rates_per_s[i];
    // Half as much again as the rule asks, since the warm-up's latency is only an estimate.
    const Nanos needed = series.rate_per_s == 0
                             ? rows_[i].mean_latency * kLatenciesPerSlice * 3 / 2
                             : from_seconds(kRequestsPerOpenSlice / series.rate_per_s);
    while (series.stride < longest && round_slice * series.stride < needed) series.stride *= 2;
    series.slice_length = round_slice * series.stride;
  }
  return results;
}

std::vector<Series> InterleavedBenchmark::measure(const LoadPhase& phase) {
  const unsigned rounds = rounds_of(phase, workload_);
  std::vector<Series> results = plan_series(phase, rounds);
  if (telemetry_) telemetry_->begin_phase(phase.name);
  std::vector<std::size_t> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  for (Row& row : rows_) row.cpu_out_of_turn = {};
  const Clock::time_point began = Clock::now();
  Clock::time_point last_samples = began;
  // A block holds whole slices of every row.
  const unsigned stride = std::ranges::max_element(results, {}, &Series::stride)->stride;
  const unsigned blocks = std::min(rounds / stride, kBlocks);
  const auto block_of = [&](unsigned round) { return round / stride * blocks / (rounds / stride); };
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned block = block_of(round);
    if (!placement_.shares_cpu() && (round == 0 || block != block_of(round - 1)))
      core_distance_.sample(placement_.server_cpus.front());
    std::ranges::shuffle(order, random_);
    for (const std::size_t i : order) {
      Series& series = results[i];
      // A long slice runs in the middle of the rounds that it will be paired with.
      if (series.stalled || round % series.stride != series.stride / 2) continue;
      if (phase.reconnect) {
        connect(rows_[i]);
        rows_[i].generator->run({.length = kRampUp}, slice_latencies_);
      }
      series.slices.push_back(run_slice(i, slice_of(phase, series, round, rounds)));
      series.slices.back().block = block;
      if (phase.requests_per_row > 0)
        series.slice_length = series.total().load.elapsed / (round + 1);
      series.latencies.add(slice_latencies_);
      series.stalled = rows_[i].stalled;
      if (series.stalled) rows_[i].process->kill();  // Its backlog would run in others' slices.
    }
    done_ += phase.time_per_row / rounds;
    if (round + 1 == rounds || Clock::now() - last_samples >= kSampleInterval) {
      for (Row& row : rows_) emit_sample(row, phase.name);
      last_samples = Clock::now();
    }
  }
  if (phase.name == "measure") warn_about_idle_cpu(Clock::now() - began);
  return results;
}

void InterleavedBenchmark::warn_about_idle_cpu(Nanos elapsed) const {
  for (const Row& row : rows_) {
    const double share = to_seconds(row.cpu_out_of_turn) / to_seconds(elapsed);
    if (!is_outside(*row.spec.server) || share < kMostCpuOutOfTurn) continue;
    warn("busy_out_of_turn",
         fmt::format("{} used {:.0f}% of the servers' core while it had no load. That time is not "
                     "charged to it, and it slowed the other rows, so the ratios flatter it.",
                     row.spec.name, share * 100));
  }
}

void InterleavedBenchmark::change_workload(const Workload& workload) {
  workload_ = workload;
  for (Row& row : rows_) row.generator.reset();
}

void InterleavedBenchmark::finish() {
  for (Row& row : rows_) {
    row.generator.reset();
    row.process->ask_to_stop();
  }
  const Clock::time_point deadline = Clock::now() + kStopTimeout;
  for (const Row& row : rows_) row.process->await_stop(deadline);
  if (telemetry_) telemetry_->finish();
  core_distance_.report();
  pauses_.report();
}

std::optional<double> InterleavedBenchmark::spans_delivered(std::string_view name) const {
  const auto row = std::ranges::find(rows_, name, [](const Row& r) { return r.spec.name; });
  if (row == rows_.end() || !row->collector) return std::nullopt;
  std::uint64_t calls = 0;
  for (const DurationMeter& status : row->process->meters()->calls[0])
    calls += Distribution::of(status).count();
  if (calls == 0) return std::nullopt;
  return static_cast<double>(row->collector->meters()->requests) / (kSpansPerCall * calls);
}

std::optional<std::uint64_t> InterleavedBenchmark::accepted(std::string_view name) const {
  const auto row = std::ranges::find(rows_, name, [](const Row& r) { return r.spec.name; });
  const ServerMeters* meters = row->process->meters();
  return meters != nullptr ? std::optional<std::uint64_t>(meters->connections) : std::nullopt;
}

Nanos InterleavedBenchmark::server_cpu() const {
  Nanos sum{};
  for (const Row& row : rows_)
    sum += row.process->total_cpu() + (row.collector ? row.collector->total_cpu() : 0ns);
  return sum;
}

void InterleavedBenchmark::connect(Row& row) const {
  row.process->require_alive();
  row.generator.reset();
  try {
    row.generator = std::make_unique<Generator>(row.endpoint, row.spec.server->protocol,
                                                row.spec.adapt(workload_), idle_);
  } catch (const std::system_error& error) {
    if (!is_outside(*row.spec.server)) throw;
    row.process->require_alive(kTimeToBeSeenDead);
    throw std::runtime_error(
        fmt::format("The {} server did not take its clients ({}).", row.spec.name, error.what()));
  }
}

Slice InterleavedBenchmark::try_slice(Row& row, const SlicePlan& plan) {
  if (!row.generator || row.generator->lost_connections()) connect(row);
  // What the server did while it was not its turn is no cost of these requests.
  row.cpu_out_of_turn += row.process->take_usage().cpu;
  slice_latencies_.clear();
  const LoadTally load = row.generator->run(plan, slice_latencies_);
  return Slice::of({load, row.process->take_usage()}, workload_.conns, slice_latencies_);
}

Slice InterleavedBenchmark::run_slice(std::size_t index, SlicePlan plan) {
  Row& row = rows_[index];
  const bool may_stall = row.spec.telemetry == TelemetryLevel::all_at_once;
  if (may_stall) plan.overrun_timeout = kStall;
  if (telemetry_) telemetry_->before_slice(index, plan);
  const Slice slice = pauses_.undisturbed([&] { return try_slice(row, plan); });
  const LoadTally& load = slice.tally.load;
  if (row.collector) row.collector->take_usage();
  if (telemetry_) telemetry_->after_slice(index, load, slice_latencies_);
  row.stalled = may_stall && row.generator->lost_connections();
  if (slice.tally.load.requests == 0 && !row.stalled) {
    row.process->require_alive(kTimeToBeSeenDead);
    throw std::runtime_error(fmt::format("The {} server answered no request correctly: {}.",
                                         row.spec.name, load.describe_errors()));
  }
  row.unreported += slice.tally;
  row.unreported_latencies.add(slice_latencies_);
  return slice;
}

void InterleavedBenchmark::emit_sample(Row& row, std::string_view phase) {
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

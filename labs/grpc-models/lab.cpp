#include <fmt/format.h>

#include <array>
#include <vector>

#include "lab/echo_lab.hpp"
#include "servers/grpc.hpp"

namespace ringside::labs {
namespace {

constexpr unsigned kCrowd = 8;  // Threads for each core, on the crowded queue.

constexpr ServerKind grpc(std::string_view name, void (*serve)(const ServerContext&)) {
  return {name, Protocol::grpc, serve};
}

template <Wait kWait>
void callback(const ServerContext& context) {
  serve_grpc_callback(context, kWait);
}

template <Wait kWait>
void queue_per_core(const ServerContext& context) {
  serve_grpc_queues(context, Queues::per_core(), kWait);
}

template <unsigned kThreadsPerCore>
void one_queue(const ServerContext& context) {
  serve_grpc_queues(context, {1, kThreadsPerCore * Queues::per_core().count}, Wait::none);
}

constexpr std::array kQueueShapes{
    grpc("queue-per-core", queue_per_core<Wait::none>),
    grpc("one-queue", one_queue<1>),
    grpc("crowded-queue", one_queue<kCrowd>),
};

constexpr std::array kWaiters{
    grpc("sync-sleep", [](const ServerContext& context) { serve_grpc_sync(context, true); }),
    grpc("cq-sleep", queue_per_core<Wait::sleep>),
    grpc("cq-alarm", queue_per_core<Wait::alarm>),
    grpc("callback-sleep", callback<Wait::sleep>),
    grpc("callback-alarm", callback<Wait::alarm>),
};

std::vector<RowSpec> rows_of(std::span<const ServerKind> kinds) {
  std::vector<RowSpec> rows;
  for (const ServerKind& kind : kinds) rows.push_back({std::string(kind.name), &kind});
  return rows;
}

std::vector<Pairing> each_against_the_first(std::span<const RowSpec> rows) {
  std::vector<Pairing> pairings;
  for (const RowSpec& row : rows.subspan(1)) pairings.push_back({row.name, rows.front().name});
  return pairings;
}

void sizes(const LabRun& run) {
  constexpr std::array<std::pair<const char*, std::size_t>, 3> kSizes{
      {{"64B", 64}, {"4KiB", 4096}, {"64KiB", 65536}}};
  constexpr std::array<std::pair<const char*, const char*>, 3> kModels{
      {{"sync", "grpc-sync"}, {"cq", "grpc-cq"}, {"callback", "grpc"}}};
  std::vector<RowSpec> rows;
  std::vector<Pairing> pairings;
  for (const auto& [size, bytes] : kSizes) {
    const std::string baseline = fmt::format("callback-{}", size);
    for (const auto& [model, server] : kModels) {
      rows.push_back({.name = fmt::format("{}-{}", model, size),
                      .server = &find_server(server),
                      .payload_bytes = bytes});
      if (rows.back().name != baseline) pairings.push_back({rows.back().name, baseline});
    }
  }
  run_echo_lab(run, rows, pairings);
}

void shared_queue(const LabRun& run) {
  const std::vector<RowSpec> rows = rows_of(kQueueShapes);
  // On one core there is nothing to contend for.
  run_echo_lab(run, rows, each_against_the_first(rows), Placement::spread_over);
}

void blocking(const LabRun& run) {
  const std::array<Pairing, 3> pairings{{
      {"cq-sleep", "cq-alarm"},
      {"callback-sleep", "callback-alarm"},
      {"sync-sleep", "callback-alarm"},
  }};
  run_echo_lab(run, rows_of(kWaiters), pairings);
}

void tracing(const LabRun& run) {
  const auto row = [](const char* name, TelemetryLevel telemetry, const char* server = "grpc-cq") {
    return RowSpec{.name = name, .server = &find_server(server), .telemetry = telemetry};
  };
  // On the callback server, the threads that wait for an export are those that would carry it.
  const std::array rows{row("off", TelemetryLevel::off), row("sampled", TelemetryLevel::sampled),
                        row("batched", TelemetryLevel::all_batched),
                        row("every-call", TelemetryLevel::all_at_once),
                        row("callback-every-call", TelemetryLevel::all_at_once, "grpc")};
  run_echo_lab(run, rows, each_against_the_first(rows));
}

}  // namespace

void grpc_models(const LabRun& run) {
  const std::string experiment = run.params.at("experiment");
  if (experiment == "sizes") {
    sizes(run);
  } else if (experiment == "shared-queue") {
    shared_queue(run);
  } else if (experiment == "blocking") {
    blocking(run);
  } else {
    tracing(run);
  }
}

}  // namespace ringside::labs

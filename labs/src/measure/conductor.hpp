#pragma once

#include <map>
#include <random>
#include <vector>

#include "load/generator.hpp"
#include "measure/series.hpp"

namespace ringside {

// A slice must be long beside one request, or its ramp-up and drain would be what it measures.
inline constexpr int kLatenciesPerSlice = 20;

struct RowSpec {
  std::string name;
  const ServerKind* server = nullptr;
  bool optional = false;  // If the host cannot run it, the row says so and the others go on.
};

struct Placement {
  int generator_cpu = 0;
  int server_cpu = 0;
  int spare_cpu = -1;

  static Placement on(std::span<const int> cpus);
  [[nodiscard]] bool shares_cpu() const { return generator_cpu == server_cpu; }
};

// One load, applied to every row for the same time.
struct Stage {
  std::string_view phase;
  Nanos time_per_row{};
  std::vector<double> rates_per_s;  // By running row. Empty for a closed loop.
};

// Runs the servers side by side and gives them the load in turns: in each round every row gets a
// short slice, in shuffled order. Noise that lasts longer than a round then falls on all alike.
class Conductor : Pinned {
 public:
  // Starts the servers, which forks. `planned` is the time per row of all stages to come.
  Conductor(std::span<const RowSpec> rows, const Workload& workload, const Placement& placement,
            Nanos planned);

  // Connects, and runs closed loops that are not recorded.
  void warm_up();

  std::vector<Series> measure(const Stage& stage);

  // Why the host cannot run a row, by its name.
  [[nodiscard]] const std::map<std::string, std::string>& unavailable() const {
    return unavailable_;
  }
  [[nodiscard]] std::size_t running_rows() const { return rows_.size(); }
  // CPU time of the servers, from their start to their latest slice.
  [[nodiscard]] Nanos server_cpu() const;

 private:
  struct Row {
    RowSpec spec;
    std::unique_ptr<ServerProcess> process;
    Endpoint endpoint;
    std::unique_ptr<Generator> generator;
    Nanos mean_latency{};  // In the warm-up.
    Tally unreported;      // Since the row's last sample.
    Histogram unreported_latencies;
  };

  Slice run_slice(Row& row, const SlicePlan& plan);
  void emit_sample(Row& row, std::string_view phase);

  Workload workload_;
  Placement placement_;
  std::vector<Row> rows_;
  std::map<std::string, std::string> unavailable_;
  Histogram slice_latencies_;
  Clock::time_point started_ = Clock::now();
  Nanos planned_;
  Nanos done_{};
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace ringside

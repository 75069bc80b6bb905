// The two experiments that are timed. Every batch's result is checked, off the clock.
#include <fmt/format.h>

#include <deque>

#include "measure/timed_rows.hpp"
#include "parts.hpp"
#include "program/workload.hpp"

namespace ringside::labs::in_kernel {
namespace {

constexpr Nanos kSlice = 32ms;

struct Unit {
  const char* time_key;
  const char* syscalls_key;
  std::uint64_t batch;  // A new coroutine is made for so many.
  std::uint64_t (*next)(std::uint64_t value);
};

// As many as the dispatcher does in one system call.
constexpr Unit kResume{"resume_ns", "syscalls_per_resume", 4096, bpf::scramble};
constexpr Unit kRead{"read_ns", "syscalls_per_read", 256, [](std::uint64_t value) {
                       return bpf::after_reading(value, bpf::word_at(bpf::next_index(value)));
                     }};

class Timed {
 public:
  Timed(bpf::Row row, const Unit& unit, bpf::Experiments& experiments)
      : row_(std::move(row)), unit_(unit), experiments_(experiments) {}

  // In nanoseconds per unit.
  TimedSlice slice() {
    Totals slice;
    const std::uint64_t reads_before = experiments_.kernel_reads();
    for (const Clock::time_point end = Clock::now() + kSlice;
         slice.units == 0 || Clock::now() < end;) {
      const Clock::time_point start = Clock::now();
      const bpf::Outcome outcome = row_.work(value_, unit_.batch);
      slice.elapsed += Clock::now() - start;
      slice.units += unit_.batch;
      slice.syscalls += outcome.syscalls;
      for (std::uint64_t i = 0; i < unit_.batch; ++i) value_ = unit_.next(value_);
      if (outcome.value != value_)
        throw std::runtime_error(fmt::format("The {} row computed a wrong value.", row_.name));
    }
    return {{static_cast<double>(slice.elapsed.count()), static_cast<double>(slice.units)},
            [this, slice, reads = experiments_.kernel_reads() - reads_before] {
              total.elapsed += slice.elapsed;
              total.units += slice.units;
              total.syscalls += slice.syscalls;
              kernel_reads += reads;
            }};
  }

  [[nodiscard]] Json row() const {
    return {{"name", row_.name},
            {unit_.time_key, rounded(total.mean_ns())},
            {unit_.syscalls_key, rounded(static_cast<double>(total.syscalls) / total.units)},
            {"count", total.units}};
  }

  struct Totals {
    Nanos elapsed{};
    std::uint64_t units = 0;
    std::uint64_t syscalls = 0;

    [[nodiscard]] double mean_ns() const { return static_cast<double>(elapsed.count()) / units; }
  };
  Totals total;
  std::uint64_t kernel_reads = 0;

 private:
  bpf::Row row_;
  const Unit& unit_;
  bpf::Experiments& experiments_;
  std::uint64_t value_ = 1;
};

struct Measurement {
  std::deque<Timed> timed;
  Json summary;
};

using Pair = std::pair<std::string_view, std::string_view>;

// Every row is compared with the first, and then each of `pairs`, as row and baseline.
Measurement measure(const LabRun& run, bpf::Experiments& experiments, bpf::Rows rows,
                    const Unit& unit, std::initializer_list<Pair> pairs,
                    std::string_view helper = {}) {
  Measurement measurement;
  std::vector<TimedRow> timed_rows;
  for (bpf::Row& row : rows) {
    TimedRow& timed_row = timed_rows.emplace_back(TimedRow{.name = row.name});
    Timed& timed = measurement.timed.emplace_back(std::move(row), unit, experiments);
    timed_row.slice = [&timed] { return timed.slice(); };
  }
  const Placement placement = Placement::on(run.cpus);
  run_interleaved(timed_rows, run.params.at("rounds"), placement, helper);

  Json table = Json::array();
  for (const Timed& timed : measurement.timed) table.push_back(timed.row());
  Json comparisons = compare_with_first(timed_rows, unit.time_key, Better::lower);
  for (const auto& [row, baseline] : pairs) {
    const auto named = [&](auto name) {
      return *std::ranges::find(timed_rows, name, &TimedRow::name);
    };
    const std::array two{named(baseline), named(row)};
    for (const Json& each : compare_with_first(two, unit.time_key, Better::lower))
      comparisons.push_back(each);
  }
  measurement.summary = {{"rows", table},
                         {"comparisons", comparisons},
                         {"claims", judge_comparisons(run.manifest, run.params, comparisons)}};
  return measurement;
}

}  // namespace

Json resumes(const LabRun& run, bpf::Experiments& experiments) {
  return measure(run, experiments, experiments.resume_rows(), kResume,
                 {{"coro-each", "getpid"},
                  {"coro-each", "c-each"},
                  {"coro-loop", "coro-each"},
                  {"coro-loop", "c-loop"}})
      .summary;
}

Json reads(const LabRun& run, bpf::Experiments& experiments) {
  const int poller_cpu = Placement::on(run.cpus).server_cpus.front();
  Measurement measurement = measure(run, experiments, experiments.read_rows(poller_cpu), kRead,
                                    {{"ring-kernel", "ring-user"}}, "the ring's polling thread");
  Json& rows = measurement.summary["rows"];
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i]["kernel_reads"] = measurement.timed[i].kernel_reads;
  const Timed& kernel = measurement.timed.back();
  measurement.summary["claims"].push_back(verdict_on(
      run.manifest, "reads-from-kernel", kernel.kernel_reads == kernel.total.units,
      fmt::format("By the frozen map, kernel segments submitted {} of ring-kernel's {} reads. "
                  "The value that all of them lead to was right.",
                  kernel.kernel_reads, kernel.total.units)));
  return measurement.summary;
}

}  // namespace ringside::labs::in_kernel

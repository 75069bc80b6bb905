#include "count.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>

#include "coro_demos/count_file.hpp"
#include "coro_demos/host.hpp"
#include "measure/environment.hpp"
#include "measure/timed_rows.hpp"

namespace ringside::labs {
namespace {

using coro_demos::TextCounts;

constexpr unsigned kRounds = 24;
constexpr std::size_t kKib = 1024;
constexpr std::size_t kMib = kKib * kKib;
constexpr long kMaxGrowthKib = 4096;

// A file in memory, since the container has nowhere to write. Its counts are known from how it is
// made, and not from counting.
struct Text {
  explicit Text(std::size_t least_bytes) {
    constexpr std::string_view kAscii = "A frame is never freed with an operation in flight.\n";
    constexpr std::string_view kWide =
        "µ→𝄞\xFF";  // 2, 3 and 4 bytes, and one that is no character.
    constexpr std::uint64_t kLines = 21;
    constexpr std::uint64_t kParagraphs = 64;
    std::string block;
    for (std::uint64_t line = 0; line < kParagraphs * kLines; ++line) {
      block.append(line % kLines == 0 ? kWide : "").append(kAscii);
    }
    while (counts.bytes < least_bytes) {
      if (check(::write(file.get(), block.data(), block.size()), "write") < std::ssize(block)) {
        throw_errno(ENOSPC, "write the text");
      }
      counts.lines += kParagraphs * kLines;
      counts.characters += kParagraphs * ((kLines * kAscii.size()) + 3);
      counts.bytes += block.size();
    }
  }

  Fd file{check(::memfd_create("text", MFD_CLOEXEC), "memfd_create")};
  std::string path = fmt::format("/proc/self/fd/{}", file.get());
  TextCounts counts;
};

TextCounts count_with_reads(const std::string& path, std::span<char> buffer) {
  count_call();
  const Fd file(check(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open the text"));
  coro_demos::TextCounter counter;
  for (ssize_t size = 1; size > 0; counter.add(buffer.first(size))) {
    count_call();
    size = check(::read(file.get(), buffer.data(), buffer.size()), "read the text");
  }
  count_call();  // The close.
  return counter.counts();
}

rusage usage_so_far() {
  rusage usage{};
  check(::getrusage(RUSAGE_SELF, &usage), "getrusage");
  return usage;
}

// One way of counting, and the totals of its passes over the file.
class Reader {
 public:
  Reader(const Text& text, std::function<TextCounts()> count)
      : text_(text), count_(std::move(count)) {}

  // In MiB per second.
  TimedSlice pass() {
    static CallCounts uncounted;
    CallCounts calls;
    const rusage before = usage_so_far();
    const Clock::time_point start = Clock::now();
    count_calls_into(calls);
    found_ = count_();
    count_calls_into(uncounted);
    const double seconds = to_seconds(Clock::now() - start);
    const rusage after = usage_so_far();
    const double mib = static_cast<double>(found_.bytes) / kMib;
    const long switches = after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw;
    if (found_ != text_.counts) ++wrong_passes_;
    return {{mib, seconds}, [=, this] {
              mib_ += mib;
              seconds_ += seconds;
              switches_ += switches;
              syscalls_ += calls.syscalls;
            }};
  }

  [[nodiscard]] unsigned wrong_passes() const { return wrong_passes_; }

  [[nodiscard]] Json row(std::string_view name) const {
    return {{"name", name},
            {"mib_per_s", rounded(mib_ / seconds_)},
            {"lines", found_.lines},
            {"characters", found_.characters},
            {"bytes", found_.bytes},
            {"syscalls_per_mib", rounded(static_cast<double>(syscalls_) / mib_)},
            {"ctx_switches_per_mib", rounded(static_cast<double>(switches_) / mib_)}};
  }

 private:
  const Text& text_;
  std::function<TextCounts()> count_;
  TextCounts found_;
  unsigned wrong_passes_ = 0;
  double mib_ = 0;
  double seconds_ = 0;
  long switches_ = 0;
  std::uint64_t syscalls_ = 0;
};

}  // namespace

void count_characters(const LabRun& run) {
  const auto ring = coro_demos::make_ring({.sq_entries = 4, .cq_entries = 8});
  emit("environment", {{"values", describe_host()}});
  const Text text(run.params.at("file_mib").get<std::size_t>() * kMib);
  std::vector<char> buffer(run.params.at("read_kib").get<std::size_t>() * kKib);

  Reader plain(text, [&] { return count_with_reads(text.path, buffer); });
  Reader awaited(text, [&] {
    const auto counts = ring->run(coro_demos::count_file(text.path, buffer));
    if (!counts) throw std::system_error(counts.error(), "count the text");
    return *counts;
  });
  std::array<TimedRow, 2> rows{{{"read", std::bind_front(&Reader::pass, &plain)},
                                {"coro-count", std::bind_front(&Reader::pass, &awaited)}}};
  const long peak_before_kib = usage_so_far().ru_maxrss;
  run_interleaved(rows, kRounds, Placement::on(std::span(run.cpus).first(1)));
  const long growth_kib = usage_so_far().ru_maxrss - peak_before_kib;

  const Json comparisons = compare_with_first(rows, "mib_per_s", Better::higher);
  Json claims = judge_comparisons(run.manifest, run.params, comparisons);
  claims.push_back(verdict_on(
      run.manifest, "count-is-exact", awaited.wrong_passes() == 0,
      fmt::format("The file was made with {} lines and {} characters in {} bytes. {} of {} passes "
                  "found anything else.",
                  text.counts.lines, text.counts.characters, text.counts.bytes,
                  awaited.wrong_passes(), kRounds + 1)));
  claims.push_back(
      verdict_on(run.manifest, "count-in-constant-memory", growth_kib < kMaxGrowthKib,
                 fmt::format("Counting {} MiB raised the peak resident memory by {} KiB.",
                             text.counts.bytes / kMib, growth_kib)));
  emit("summary", {{"rows", Json::array({plain.row(rows[0].name), awaited.row(rows[1].name)})},
                   {"comparisons", comparisons},
                   {"claims", applicable(run.manifest, run.params, claims)}});
}

}  // namespace ringside::labs

// ringside-bpf: the journey as an executable that needs no other file but libc.
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <string_view>

#include "base/error.hpp"
#include "experiments.hpp"

namespace ringside::bpf {
namespace {

std::optional<std::uint64_t> parse(std::string_view word) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_whole = error == std::errc() && end == word.data() + word.size();
  return is_whole && value <= kLargestJourneyValue ? std::optional(value) : std::nullopt;
}

void print(const Journey& journey) {
  for (const Step& step : journey.steps) {
    if (step.sealed) std::printf("kernel %" PRIu64 "\n", *step.sealed);
    if (step.user) std::printf("user   %" PRIu64 "\n", step.user->value);
  }
}

}  // namespace
}  // namespace ringside::bpf

// The exit codes are ringside-lab's.
int main(int argc, char** argv) {
  using namespace ringside::bpf;
  const auto value = argc == 2 ? parse(argv[1]) : std::nullopt;
  if (!value) {
    std::fprintf(stderr, "Usage: ringside-bpf VALUE, a whole number from 0 to %" PRIu64 ".\n",
                 kLargestJourneyValue);
    return 2;
  }
  try {
    print(ringside_bpf_experiments()->travel(*value, Dispatch::each));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return dynamic_cast<const ringside::UnsupportedHost*>(&error) != nullptr ? 3 : 1;
  }
}

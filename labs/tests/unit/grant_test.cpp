#include "measure/grant.hpp"

#include <catch2/catch_test_macros.hpp>

namespace ringside {
namespace {

// As on most x86 machines with four cores: CPU n and CPU n + 4 are one core's threads.
bool share_a_core(int cpu, int other) { return cpu % 4 == other % 4; }

std::vector<int> pair_of(const std::vector<int>& allowed, unsigned slot) {
  return pair_for_slot(allowed, slot, share_a_core);
}

TEST_CASE("slots on a shared node take different cores until there are no more") {
  const std::vector all{0, 1, 2, 3, 4, 5, 6, 7};
  CHECK(pair_of(all, 0) == std::vector{0, 1});
  CHECK(pair_of(all, 1) == std::vector{2, 3});
  CHECK(pair_of(all, 2) == std::vector{0, 1});
}

TEST_CASE("a pod's own CPUs give two cores if they hold two, whatever the slot") {
  CHECK(pair_of({1, 5, 2, 6}, 7) == std::vector{1, 2});
  CHECK(pair_of({1, 5}, 7) == std::vector{1, 5});
  CHECK(pair_of({3}, 7) == std::vector{3});
}

}  // namespace
}  // namespace ringside

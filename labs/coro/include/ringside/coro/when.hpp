// Several things at once. Each takes tasks or operations, and ends only when all of them have.
#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "ringside/coro/task_group.hpp"

namespace ringside::coro {

// What co_await gives for a task or an operation.
template <typename Work>
using AwaitResult = decltype(std::declval<Work&>().await_resume());

// The same, as a member of a tuple or a vector.
template <typename Work>
using Outcome =
    std::conditional_t<std::is_void_v<AwaitResult<Work>>, std::monostate, AwaitResult<Work>>;

template <typename... Outcomes>
struct Race {
  std::size_t first = 0;  // Which ended first.
  std::tuple<Outcomes...> outcomes;
};

namespace detail {

template <typename Work, typename Then>
Task<> keep_outcome(Work work, std::optional<Outcome<Work>>& kept, Then then) {
  if constexpr (std::is_void_v<AwaitResult<Work>>) {
    co_await work;
    kept.emplace();
  } else {
    kept.emplace(co_await work);
  }
  then();
}

template <typename T>
T take_outcome(std::optional<T>& kept) {
  if (!kept) fail("a joined task left no outcome");
  return std::move(*kept);
}

template <std::size_t... kIndex, typename... Work>
Task<Race<Outcome<Work>...>> run_together(bool first_cancels, std::index_sequence<kIndex...>,
                                          Work... work) {
  std::tuple<std::optional<Outcome<Work>>...> kept;
  std::optional<std::size_t> first;
  TaskGroup group;
  const auto on_end = [&](std::size_t index) {
    return [&, index] {
      first = first.value_or(index);
      if (first_cancels) group.cancel();
    };
  };
  (group.spawn(keep_outcome(std::move(work), std::get<kIndex>(kept), on_end(kIndex))), ...);
  std::ignore = co_await group.join();  // A cancellation shows in the outcomes.
  co_return {first.value_or(0), {take_outcome(std::get<kIndex>(kept))...}};
}

}  // namespace detail

// Gives every outcome, in the order of the arguments. One's failure does not cancel the others.
template <typename... Work>
Task<std::tuple<Outcome<Work>...>> when_all(Work... work) {
  auto all = detail::run_together(false, std::index_sequence_for<Work...>{}, std::move(work)...);
  auto race = co_await all;
  co_return std::move(race.outcomes);
}

template <typename Work>
Task<std::vector<Outcome<Work>>> when_all(std::vector<Work> work) {
  std::vector<std::optional<Outcome<Work>>> kept(work.size());
  TaskGroup group;
  for (std::size_t i = 0; i < work.size(); ++i) {
    group.spawn(detail::keep_outcome(std::move(work[i]), kept[i], [] {}));
  }
  std::ignore = co_await group.join();
  std::vector<Outcome<Work>> outcomes;
  outcomes.reserve(kept.size());
  for (auto& each : kept) outcomes.push_back(detail::take_outcome(each));
  co_return outcomes;
}

// The first to end cancels the others. It gives every outcome, since one that was cancelled too
// late has still read its bytes or accepted its socket.
template <typename... Work>
  requires(sizeof...(Work) > 0)
Task<Race<Outcome<Work>...>> when_any(Work... work) {
  return detail::run_together(true, std::index_sequence_for<Work...>{}, std::move(work)...);
}

}  // namespace ringside::coro

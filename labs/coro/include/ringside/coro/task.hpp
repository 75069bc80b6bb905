#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "ringside/coro/result.hpp"
#include "ringside/coro/strand.hpp"

namespace ringside::coro {

template <typename T = void>
class Task;

namespace detail {

template <typename T>
class Returned {
 public:
  void return_value(T value) { value_.emplace(std::move(value)); }
  T take() {
    if (!value_) fail("a task ended without co_return");
    return std::move(*value_);
  }

 private:
  std::optional<T> value_;
};

template <>
class Returned<void> {
 public:
  void return_void() {}
  void take() {}
};

struct ReturnToCaller : std::suspend_always {
  template <typename Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> ended) noexcept {
    const Frame& frame = ended.promise();
    if (frame.caller != nullptr) return scheduler.transfer_to(*frame.caller);
    frame.strand->on_end();
    return std::noop_coroutine();
  }
};

template <typename T>
struct Promise : Frame, Returned<T> {
  Task<T> get_return_object() {
    handle = std::coroutine_handle<Promise>::from_promise(*this);
    return Task<T>(*this);
  }
  std::suspend_always initial_suspend() noexcept { return {}; }
  ReturnToCaller final_suspend() noexcept { return {}; }
  // Errors are values here, and no caller is written to expect anything else.
  void unhandled_exception() noexcept { std::terminate(); }
};

}  // namespace detail

// A coroutine that starts when it is awaited, spawned or run, and owns its frame. It runs once.
template <typename T>
class [[nodiscard]] Task {
 public:
  using promise_type = detail::Promise<T>;

  Task(Task&& from) noexcept : promise_(std::exchange(from.promise_, nullptr)) {}
  Task& operator=(Task from) noexcept {
    std::swap(promise_, from.promise_);
    return *this;
  }
  ~Task() {
    if (promise_ == nullptr) return;
    if (promise_->strand != nullptr && !promise_->handle.done()) {
      detail::fail("a task was destroyed while it was running");
    }
    promise_->handle.destroy();
  }

  [[nodiscard]] bool await_ready() const noexcept { return false; }

  template <typename Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> caller) noexcept {
    detail::Frame& frame = begin(*caller.promise().strand);
    frame.caller = &caller.promise();
    return detail::scheduler.transfer_to(frame);
  }

  T await_resume() { return promise_->take(); }

 private:
  friend promise_type;
  friend class Ring;
  friend class TaskGroup;

  explicit Task(promise_type& promise) : promise_(&promise) {}

  detail::Frame& begin(detail::Strand& strand) noexcept {
    if (promise_ == nullptr || promise_->strand != nullptr) {
      detail::fail("a task was started twice, or after it was moved from");
    }
    promise_->strand = &strand;
    return *promise_;
  }

  promise_type* promise_;
};

}  // namespace ringside::coro

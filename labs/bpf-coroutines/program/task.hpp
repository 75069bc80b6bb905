#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace ringside::bpf {

enum class Side : std::uint8_t { user, kernel };

inline constexpr std::size_t kPageBytes = 4096;

// A coroutine whose frame is in a BPF map. There is one such map, so one task lives at a time.
class Task {
 public:
  // region: promise
  struct Promise {
    // The in-kernel dispatcher reads this too, right after the frame's two function pointers.
    Side next = Side::user;
    std::uint64_t result = 0;

    // Not an aggregate, which C++20 would initialise from the coroutine's arguments.
    Promise() noexcept = default;

    // Gives the map's memory, and throws if another task has it.
    static void* operator new(std::size_t bytes);
    static void operator delete(void* frame) noexcept;

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(std::uint64_t value) noexcept {
      result = value;
      next = Side::user;
    }
    static void unhandled_exception() { throw; }
  };
  // endregion: promise

  using promise_type = Promise;
  using Handle = std::coroutine_handle<Promise>;

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] Handle handle() const { return handle_; }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

static_assert(offsetof(Task::Promise, next) == 0 && alignof(Task::Promise) <= 16);

}  // namespace ringside::bpf

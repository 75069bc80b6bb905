// Which coroutine runs next, and how a cancellation finds the one that waits. All of it is detail.
#pragma once

#include <coroutine>
#include <utility>

namespace ringside::coro::detail {

// Whatever a suspended task waits for.
class Wait {
 public:
  // Asks for an early end. It resumes nobody: the task is resumed when the wait is really over.
  virtual void cancel() = 0;

 protected:
  ~Wait() = default;
};

// A chain of tasks, each awaiting the next. Only the last can be waiting for anything else.
struct Strand {
  Wait* waiting = nullptr;
  bool cancelled = false;  // It stays set, so that no later operation of the chain starts.

  void cancel() {
    if (!std::exchange(cancelled, true) && waiting != nullptr) waiting->cancel();
  }

  // The chain's first task has returned. This may destroy it.
  virtual void on_end() noexcept = 0;

 protected:
  ~Strand() = default;
};

// The part of a task's promise that does not depend on its result.
struct Frame {
  std::coroutine_handle<> handle;
  Frame* caller = nullptr;
  Strand* strand = nullptr;  // Null until the task starts.
  Frame* next_ready = nullptr;
};

// One for each thread. Its queue is linked through the frames, so it never allocates.
class Scheduler {
 public:
  // Resumes a frame now. Only an event loop calls this, so the stack below is shallow.
  void resume(Frame& frame) {
    transfers_ = 0;
    frame.handle.resume();
  }

  void resume_later(Frame& frame) {
    frame.next_ready = nullptr;
    (first_ == nullptr ? first_ : last_->next_ready) = &frame;
    last_ = &frame;
  }

  void resume_ready() {
    while (first_ != nullptr) resume(*std::exchange(first_, first_->next_ready));
  }

  // region: transfer
  // What await_suspend returns, to go straight on to another frame.
  // An optimized build makes that a jump. g++ makes it a call at -O0, at -Og
  // and under ASan, so now and then we return to the loop, which unwinds it.
  std::coroutine_handle<> transfer_to(Frame& frame) {
    if (++transfers_ <= kMaxTransfers) return frame.handle;
    resume_later(frame);
    return std::noop_coroutine();
  }
  // endregion: transfer

 private:
  static constexpr unsigned kMaxTransfers = 64;

  Frame* first_ = nullptr;
  Frame* last_ = nullptr;
  unsigned transfers_ = 0;
};

inline constinit thread_local Scheduler scheduler;

}  // namespace ringside::coro::detail

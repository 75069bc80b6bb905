#pragma once

#include <cerrno>
#include <coroutine>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "ringside/coro/descriptor.hpp"
#include "ringside/coro/ring.hpp"

namespace ringside::coro {

// Whether an operation gives way to the cancellation of its task. One that cleans up does not.
enum class Cancellable : bool { no, yes };

// Awaits one submission that has one completion, and gives Result<T>. T is void, a Descriptor or a
// number. The awaiter is a part of the frame that awaits it, so an operation allocates nothing.
template <typename T, typename Prepare>
class [[nodiscard]] Operation final : Request, detail::Wait {
 public:
  Operation(Prepare prepare, Cancellable cancellable)
      : prepare_(std::move(prepare)), cancellable_(cancellable == Cancellable::yes) {}

  [[nodiscard]] bool await_ready() const noexcept { return false; }

  // region: await
  template <typename Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) {
    frame_ = &task.promise();
    if (cancellable_) {
      if (frame_->strand->cancelled) return false;  // Go on, with ECANCELED.
      frame_->strand->waiting = this;
    }
    Ring::current().start(*this, prepare_);  // user_data points at this awaiter.
    return true;
  }

  // The event loop calls this with the CQE.
  void complete(int result, std::uint32_t /*flags*/) override {
    result_ = result;
    frame_->strand->waiting = nullptr;
    detail::scheduler.resume(*frame_);
  }
  // endregion: await

  Result<T> await_resume() const {
    // The kernel cancels a worker thread's blocking call by interrupting it.
    constexpr int kRestartSys = 512;  // Its private spelling of EINTR, which an open lets out.
    const bool interrupted = result_ == -EINTR || result_ == -kRestartSys;
    if (interrupted && frame_->strand->cancelled) return std::errc::operation_canceled;
    if (result_ < 0 && result_ != success_) return detail::os_error(-result_);
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return static_cast<T>(result_);
    }
  }

  // For an operation that reports success as an error number, as a timer does with ETIME.
  Operation succeeding_with(int error) && {
    success_ = -error;
    return std::move(*this);
  }

 private:
  void cancel() override { Ring::current().cancel(*this); }

  Prepare prepare_;
  detail::Frame* frame_ = nullptr;
  int result_ = -ECANCELED;
  int success_ = 0;
  bool cancellable_;
};

// Makes any io_uring operation awaitable. What `prepare` captures lives until the completion, so
// the entry may point into it.
template <typename T = void, typename Prepare>
Operation<T, Prepare> operation(Prepare prepare, Cancellable cancellable = Cancellable::yes) {
  return {std::move(prepare), cancellable};
}

namespace detail {

// An entry's length has 32 bits, and its result 31. A longer transfer is a short one.
inline unsigned transfer_size(std::size_t bytes) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 30U;
  return static_cast<unsigned>(bytes < kMaxBytes ? bytes : kMaxBytes);
}

}  // namespace detail
}  // namespace ringside::coro

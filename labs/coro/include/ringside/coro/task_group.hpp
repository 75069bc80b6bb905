#pragma once

#include <cstddef>
#include <list>

#include "ringside/coro/result.hpp"
#include "ringside/coro/task.hpp"

namespace ringside::coro {

// Owns tasks that run beside the one that spawned them, on the same thread. Like a std::thread, it
// must be joined: a destructor cannot await, so to destroy a group with tasks ends the program.
class TaskGroup {
 public:
  class [[nodiscard]] Join final : detail::Wait {
   public:
    explicit Join(TaskGroup& group) : group_(&group) {}

    [[nodiscard]] bool await_ready() const noexcept { return group_->members_.empty(); }
    template <typename Promise>
    void await_suspend(std::coroutine_handle<Promise> task) {
      wait(task.promise());
    }
    Result<> await_resume() const;

   private:
    void wait(detail::Frame& joiner);
    void cancel() override;

    TaskGroup* group_;
    bool cancelled_ = false;
  };

  TaskGroup() = default;
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup();

  // The task starts once the caller has suspended. Its frame is freed as soon as it ends.
  void spawn(Task<> task);

  // Cancels its tasks, and any that are spawned later. They still run to their ends.
  void cancel();

  // Gives Result<> once every task has ended. If the joining task is cancelled, it cancels the
  // group, waits all the same, and gives ECANCELED. One task may join at a time.
  Join join() { return Join(*this); }

  [[nodiscard]] std::size_t size() const { return members_.size(); }

 private:
  struct Member final : detail::Strand {
    Member(TaskGroup& owner, Task<> first) : group(&owner), task(std::move(first)) {}
    void on_end() noexcept override;

    TaskGroup* group;
    Task<> task;
    std::list<Member>::iterator place;
  };

  std::list<Member> members_;
  detail::Frame* joiner_ = nullptr;
  bool cancelled_ = false;
};

}  // namespace ringside::coro

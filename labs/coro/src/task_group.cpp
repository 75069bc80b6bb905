#include "ringside/coro/task_group.hpp"

#include <iterator>

namespace ringside::coro {

TaskGroup::~TaskGroup() {
  if (!members_.empty()) detail::fail("a TaskGroup was destroyed before it was joined");
}

void TaskGroup::spawn(Task<> task) {
  Member& member = members_.emplace_back(*this, std::move(task));
  member.place = std::prev(members_.end());
  member.cancelled = cancelled_;
  detail::scheduler.resume_later(member.task.begin(member));
}

void TaskGroup::cancel() {
  if (std::exchange(cancelled_, true)) return;
  for (Member& member : members_) member.cancel();  // This resumes none, so the list holds still.
}

void TaskGroup::Member::on_end() noexcept {
  TaskGroup& owner = *group;
  {
    // The frame's destructors may use the group, so they run once it has left the list.
    std::list<Member> ended;
    ended.splice(ended.end(), owner.members_, place);
  }
  if (owner.members_.empty() && owner.joiner_ != nullptr) {
    owner.joiner_->strand->waiting = nullptr;
    detail::scheduler.resume_later(*std::exchange(owner.joiner_, nullptr));
  }
}

void TaskGroup::Join::wait(detail::Frame& joiner) {
  if (std::exchange(group_->joiner_, &joiner) != nullptr) {
    detail::fail("two tasks joined one TaskGroup at once");
  }
  joiner.strand->waiting = this;
  if (joiner.strand->cancelled) cancel();
}

void TaskGroup::Join::cancel() {
  cancelled_ = true;
  group_->cancel();
}

Result<> TaskGroup::Join::await_resume() const {
  if (cancelled_) return std::errc::operation_canceled;
  return {};
}

}  // namespace ringside::coro

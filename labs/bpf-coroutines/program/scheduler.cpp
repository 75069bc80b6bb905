#include "scheduler.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

namespace ringside::bpf {
namespace {

struct alignas(kPageBytes) Frame {
  std::array<std::uint8_t, kPageBytes> bytes;
};

Frame frame;
bool frame_is_taken = false;

}  // namespace

void* Task::Promise::operator new(std::size_t bytes) {
  if (bytes > sizeof frame) throw std::length_error("This coroutine's frame is over one page.");
  if (std::exchange(frame_is_taken, true)) throw std::logic_error("Another task has the frame.");
  return &frame;
}

void Task::Promise::operator delete(void* /*frame*/) noexcept { frame_is_taken = false; }

Scheduler::Scheduler(Maps& maps) {
  maps.share("shared_frame", frame);
  for (const embedded::Coroutine& code : embedded::coroutines()) {
    std::vector<std::optional<Program>> segments(code.index_mask + 1);
    for (const embedded::Segment& segment : code.segments) {
      for (const std::uint8_t index : segment.indexes)
        segments[index].emplace(segment.program, maps);
    }
    coroutines_.push_back({&code, Program(code.dispatcher, maps), std::move(segments)});
  }
}

const Scheduler::Loaded* Scheduler::of_live_frame() const {
  void (*resume)(void*) = nullptr;
  std::memcpy(static_cast<void*>(&resume), &frame, sizeof resume);
  const auto found =
      std::ranges::find(coroutines_, resume, [](const Loaded& each) { return each.code->resume; });
  return found == coroutines_.end() ? nullptr : &*found;
}

const Program& Scheduler::Loaded::next_segment() const {
  const std::optional<Program>& segment =
      segments[frame.bytes[code->index_offset] & code->index_mask];
  if (!segment) throw std::logic_error("A user segment asked to run in the kernel.");
  return *segment;
}

// region: scheduler
Outcome Scheduler::run(Task task, Dispatch dispatch) const {
  const Task::Handle handle = task.handle();
  const Loaded* loaded = dispatch == Dispatch::natively ? nullptr : of_live_frame();
  std::uint64_t syscalls = 0;
  while (!handle.done()) {
    if (handle.promise().next == Side::user || loaded == nullptr) {
      handle.resume();
      continue;
    }
    const Program& segment = loaded->next_segment();
    (dispatch == Dispatch::each ? segment : loaded->dispatcher).run();
    ++syscalls;
  }
  return {.value = handle.promise().result, .syscalls = syscalls};
}
// endregion: scheduler

}  // namespace ringside::bpf

// All that ringside-lab sees of this folder, which it opens at run time as a shared library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ringside::bpf {

// What the scheduler does with a task that asks for the kernel.
enum class Dispatch : std::uint8_t {
  each,      // One system call runs one segment.
  in_loop,   // One system call runs segments until the task asks for user space.
  natively,  // It is resumed here all the same. The lab's control.
};

struct Outcome {
  std::uint64_t value = 0;
  std::uint64_t syscalls = 0;
};

// eBPF has no instruction that reads a segment register.
struct UserProof {
  std::uint64_t value = 0;
  unsigned privilege_level = 0;
  int write_error = 0;  // From its attempt to write the frozen map.
};

// What one segment of the coroutine `journey` left behind.
struct Step {
  std::optional<std::uint64_t> sealed;  // The value in the frozen map, if the segment wrote there.
  std::optional<UserProof> user;
};

inline constexpr std::size_t kSteps = 4;
inline constexpr std::uint64_t kLargestJourneyValue = 1'000'000;

struct Journey {
  std::array<Step, kSteps> steps;
  Outcome outcome;
  std::size_t frame_bytes = 0;
};

// Does `count` units of work from a starting value, and gives the last value.
using Work = std::function<Outcome(std::uint64_t value, std::uint64_t count)>;

struct Row {
  std::string name;
  Work work;
};
using Rows = std::vector<Row>;

class Experiments {
 public:
  virtual ~Experiments() = default;

  virtual Journey travel(std::uint64_t value, Dispatch dispatch) = 0;

  // A unit is one resume, or its equivalent. Ask once.
  virtual Rows resume_rows() = 0;

  // A unit is one read, which depends on the one before. Ask once.
  virtual Rows read_rows(int poller_cpu) = 0;

  // How many reads kernel segments have submitted, by the frozen map.
  virtual std::uint64_t kernel_reads() = 0;
};

}  // namespace ringside::bpf

// The first call loads the programs. Throws UnsupportedHost if the host will not have them.
extern "C" [[gnu::visibility("default")]] ringside::bpf::Experiments* ringside_bpf_experiments();

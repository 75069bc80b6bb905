// The kernel's bodies of the per_side_* functions. proofs.cpp has those of user space.
#include <stdint.h>

// region: kernel-proof
// A frozen map: user space can read it, and only a program can write it.
extern struct {
  struct {
    uint64_t visits;
    uint64_t value;
  } steps[4];
  uint64_t reads;
} sealed;

__attribute__((always_inline)) void per_side_leave_proof(uint64_t step, uint64_t value) {
  sealed.steps[step & 3].visits += 1;
  sealed.steps[step & 3].value = value;
}
// endregion: kernel-proof

__attribute__((always_inline)) void per_side_count_read(void) { sealed.reads += 1; }

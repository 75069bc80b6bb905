// The work of the coroutine `spin`, as one would write it without coroutines.
#include "bpf_loop.h"

// region: by-hand
extern struct {
  uint64_t value;
  uint64_t left;
} shared_by_hand;

__attribute__((always_inline)) static long step(uint32_t iteration, void* unused) {
  shared_by_hand.value = shared_by_hand.value * 6364136223846793005U + 1442695040888963407U;
  return --shared_by_hand.left == 0;
}

PROGRAM("c_each") int c_each(void) { return step(0, 0); }
PROGRAM("c_loop") int c_loop(void) { return bpf_loop(MOST_STEPS, step, 0, 0); }
// endregion: by-hand

// The program that goes on resuming one coroutine for as long as it asks for the kernel.
// The lowering defines INDEX_OFFSET, INDEX_MASK, and SEGMENTS(X) as X(labels, clone) for each
// clone, as in X(case 1: case 3:, segment_1).
#include "bpf_loop.h"

// Task::Promise::next, and Side::kernel.
#define NEXT_OFFSET 16
#define KERNEL 1

extern uint8_t shared_frame[];

#define DECLARE(labels, clone) void clone(uint8_t* frame);
SEGMENTS(DECLARE)

// region: dispatcher
#define CASE(labels, clone)   \
  labels clone(shared_frame); \
  return shared_frame[NEXT_OFFSET] != KERNEL;

static long resume(uint32_t iteration, void* unused) {
  switch (shared_frame[INDEX_OFFSET] & INDEX_MASK) { SEGMENTS(CASE) }
  return 1;
}

PROGRAM("entry") int entry(void) { return bpf_loop(MOST_STEPS, resume, 0, 0); }
// endregion: dispatcher

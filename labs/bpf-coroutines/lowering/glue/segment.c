// The program that runs one segment. The lowering defines SEGMENT, and links that clone in.
#include "bpf_loop.h"

extern uint8_t shared_frame[];
void SEGMENT(uint8_t* frame);

PROGRAM("entry") int entry(void) {
  SEGMENT(shared_frame);
  return 0;
}

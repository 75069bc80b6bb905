#pragma once

#include <stdint.h>

// Each program has a section of its own, which gives it its name.
#define PROGRAM(name) __attribute__((section("program/" name)))

// Calls `step` until it returns 1. A helper is called by its number.
static long (*const bpf_loop)(uint32_t most, long (*step)(uint32_t, void*), void* context,
                              uint64_t flags) = (void*)181;

// The kernel allows 2^23, but a system call sees no signal until it returns.
#define MOST_STEPS 4096

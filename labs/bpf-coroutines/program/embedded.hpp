// What the lowering writes into the executable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ringside::bpf::embedded {

struct Program {
  std::string_view name;
  std::vector<std::uint64_t> instructions;  // Ready to load: they name a map by its place below.
  std::vector<std::string_view> maps;
  std::uint32_t callback_at = 0;  // The first instruction of bpf_loop's callback, if there is one.
};

struct Segment {
  std::vector<std::uint8_t> indexes;  // The compiler's numbers for the point that it starts from.
  int line = 0;
  Program program;
};

struct Coroutine {
  std::string_view name;
  void (*resume)(void*) = nullptr;  // The native function, which a live frame starts with.
  std::size_t frame_bytes = 0;
  std::size_t index_offset = 0;
  std::uint8_t index_mask = 0;
  std::vector<Segment> segments;  // Those that may run in the kernel.
  Program dispatcher;
};

const std::vector<Coroutine>& coroutines();

// The programs that were written in C.
const std::vector<Program>& programs();

}  // namespace ringside::bpf::embedded

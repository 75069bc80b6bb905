// Maps and programs, by the bpf system call itself. Nothing here attaches or pins anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "base/fd.hpp"
#include "embedded.hpp"

namespace ringside::bpf {

// Each map is an array of one value, which goes by the name of a global.
class Maps {
 public:
  // Puts a new map's memory where the page-aligned variable was, for the rest of the process.
  template <typename T>
  void share(std::string_view name, T& variable) {
    share(name, std::as_writable_bytes(std::span(&variable, 1)));
  }

  // A map that programs can write, and user space can only read.
  void add_frozen(std::string_view name, std::size_t bytes);

  // Both copy the whole value. A write returns 0, or the kernel's reason for refusing it.
  void read(std::string_view name, void* value) const;
  [[nodiscard]] int try_write(std::string_view name, const void* value) const;

  [[nodiscard]] int fd_of(std::string_view name) const;

 private:
  void share(std::string_view name, std::span<std::byte> memory);

  std::map<std::string_view, Fd> maps_;
};

class Program {
 public:
  // Throws with the end of the verifier's log if it objects.
  Program(const embedded::Program& code, const Maps& maps);

  // One system call, in which the program runs on this thread.
  void run() const;

 private:
  Fd fd_;
};

}  // namespace ringside::bpf

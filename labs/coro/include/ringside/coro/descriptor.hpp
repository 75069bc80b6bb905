#pragma once

#include <unistd.h>

#include <utility>

namespace ringside::coro {

// Owns a file descriptor. It must outlive every operation that was given its number.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& from) noexcept : number_(from.release()) {}
  Descriptor& operator=(Descriptor from) noexcept {
    std::swap(number_, from.number_);
    return *this;
  }
  // This close is a plain syscall, and loses its error. `co_await close(...)` does neither.
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

}  // namespace ringside::coro

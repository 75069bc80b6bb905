#pragma once

namespace ringside {

// A base for objects whose address the kernel or a library holds: they can neither move nor copy.
class NonMovable {
 public:
  NonMovable(const NonMovable&) = delete;
  NonMovable(NonMovable&&) = delete;
  NonMovable& operator=(const NonMovable&) = delete;
  NonMovable& operator=(NonMovable&&) = delete;

 protected:
  NonMovable() = default;
  ~NonMovable() = default;
};

}  // namespace ringside

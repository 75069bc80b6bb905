#pragma once

#include <sys/mman.h>

#include <cstddef>

#include "base/error.hpp"
#include "base/non_movable.hpp"

namespace ringside {

// Owns zeroed, page-aligned memory. With MAP_SHARED, forked children see the same pages.
class Mapping : NonMovable {
 public:
  explicit Mapping(std::size_t bytes, int sharing = MAP_PRIVATE)
      : data_(::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0)),
        bytes_(bytes) {
    if (data_ == MAP_FAILED) throw_errno(errno, "mmap");
  }
  ~Mapping() { ::munmap(data_, bytes_); }

  template <typename T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }
  [[nodiscard]] std::size_t size() const { return bytes_; }

 private:
  void* data_;
  std::size_t bytes_;
};

}  // namespace ringside

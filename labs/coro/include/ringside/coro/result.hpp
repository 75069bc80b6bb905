#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <system_error>
#include <utility>

namespace ringside::coro {
namespace detail {

// For a fault of the program, where going on would let the kernel write to freed memory.
[[noreturn]] inline void fail(const char* broken_rule) noexcept {
  std::fprintf(stderr, "ringside::coro: %s\n", broken_rule);
  std::abort();
}

inline std::error_code os_error(int number) { return {number, std::generic_category()}; }

}  // namespace detail

// A value, or the error that took its place. It is spelt like C++23's std::expected.
template <typename T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(std::error_code error) : error_(error) {}
  Result(std::errc error) : error_(std::make_error_code(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  [[nodiscard]] std::error_code error() const { return error_; }

  // To take the value of a failure ends the program.
  T& operator*() & { return value_of(*this); }
  const T& operator*() const& { return value_of(*this); }
  T operator*() && { return std::move(value_of(*this)); }
  T* operator->() { return &value_of(*this); }
  const T* operator->() const { return &value_of(*this); }

 private:
  static auto& value_of(auto& result) {
    if (!result.value_) detail::fail("the value of a failed Result was used");
    return *result.value_;
  }

  std::optional<T> value_;
  std::error_code error_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(std::error_code error) : error_(error) {}
  Result(std::errc error) : error_(std::make_error_code(error)) {}

  explicit operator bool() const { return !error_; }
  [[nodiscard]] std::error_code error() const { return error_; }

 private:
  std::error_code error_;
};

}  // namespace ringside::coro

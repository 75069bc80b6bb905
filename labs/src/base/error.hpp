// The exceptions that decide the exit code, and errno as an exception.
#pragma once

#include <cerrno>
#include <concepts>
#include <stdexcept>
#include <string>
#include <system_error>

namespace ringside {

// The host cannot do what was asked. The message names the cause and the fix.
class UnsupportedHost : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The command line asks for something impossible.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void throw_errno(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

// For libc, which returns -1 and sets errno.
template <std::signed_integral T>
T check(T result, const char* what) {
  if (result < 0) throw_errno(errno, what);
  return result;
}

}  // namespace ringside

// Preloaded by tests, to stand in for a kernel that refuses some rings. REFUSED holds "FLAGS
// ERRNO": a ring that asks for all of those flags fails with that error.
#include <dlfcn.h>
#include <liburing.h>

#include <cstdlib>

extern "C" int io_uring_queue_init_params(unsigned entries, io_uring* ring,
                                          io_uring_params* p) noexcept {
  char* rest = std::getenv("REFUSED");
  if (rest == nullptr) std::abort();
  const auto flags = std::strtoul(rest, &rest, 10);
  if ((p->flags & flags) == flags) return -static_cast<int>(std::strtol(rest, nullptr, 10));
  using Real = decltype(&io_uring_queue_init_params);
  return reinterpret_cast<Real>(::dlsym(RTLD_NEXT, "io_uring_queue_init_params"))(entries, ring, p);
}

extern "C" int io_uring_queue_init(unsigned entries, io_uring* ring, unsigned flags) noexcept {
  io_uring_params params{};
  params.flags = flags;
  return io_uring_queue_init_params(entries, ring, &params);
}

// Preloaded by tests, to stand in for a kernel that refuses some rings. REFUSED holds "FLAGS
// ERRNO": a ring that asks for all of those flags fails with that error. With FLAGS -1, every ring
// starts, and it is a buffer ring that fails.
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

extern "C" io_uring_buf_ring* io_uring_setup_buf_ring(io_uring* ring, unsigned nentries, int bgid,
                                                      unsigned flags, int* err) noexcept {
  char* rest = std::getenv("REFUSED");
  if (rest != nullptr && std::strtol(rest, &rest, 10) == -1) {
    *err = -static_cast<int>(std::strtol(rest, nullptr, 10));
    return nullptr;
  }
  using Real = decltype(&io_uring_setup_buf_ring);
  const auto real = reinterpret_cast<Real>(::dlsym(RTLD_NEXT, "io_uring_setup_buf_ring"));
  return real(ring, nentries, bgid, flags, err);
}

// Finds out whether io_uring works here, and if not, which layer blocks it.
#pragma once

#include <optional>
#include <string>

namespace ringside {

// What a process can see of the layers that may stand between it and io_uring.
struct RingRestrictions {
  std::optional<int> sysctl;  // kernel.io_uring_disabled, where the kernel has it.
  bool sysctl_exempts_us = false;
  bool seccomp_filtered = false;

  static RingRestrictions of_this_process();
};

struct Diagnosis {
  std::string errno_name;
  std::string layer;
  std::string message;  // One sentence, with the fix.
};

// Such as "EPERM".
std::string errno_name(int error);

// Names the layer behind an error of io_uring_setup. The errno alone cannot: EPERM is Docker's
// filter or the sysctl, and ENOSYS is Podman's filter or a kernel built without io_uring.
Diagnosis diagnose(int error, const RingRestrictions& restrictions);

// Tries io_uring's three syscalls. Returns nothing if they work.
std::optional<Diagnosis> probe_ring();

// The same, and then each feature that the labs cannot do without.
std::optional<Diagnosis> probe_io_uring();

// Throws UnsupportedHost with the probe's diagnosis.
void require_io_uring();

}  // namespace ringside

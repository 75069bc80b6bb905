#include "uring/diagnosis.hpp"

#include <fmt/format.h>
#include <liburing.h>
#include <linux/capability.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/host.hpp"
#include "uring/features.hpp"

namespace ringside {

RingRestrictions RingRestrictions::of_this_process() {
  RingRestrictions restrictions;
  if (const auto value = read_text("/proc/sys/kernel/io_uring_disabled"); !value.empty()) {
    restrictions.sysctl = std::stoi(value);
  }
  const std::string status = read_text("/proc/self/status");
  const auto capabilities = std::stoull("0" + find_field(status, "CapEff"), nullptr, 16);
  const std::string group = read_text("/proc/sys/kernel/io_uring_group");
  restrictions.sysctl_exempts_us =
      (capabilities >> CAP_SYS_ADMIN & 1U) != 0 ||
      (!group.empty() && ::group_member(static_cast<gid_t>(std::stol(group))) != 0);
  restrictions.seccomp_filtered = find_field(status, "Seccomp") == "2";
  return restrictions;
}

std::string errno_name(int error) {
  const char* known = ::strerrorname_np(error);
  return known != nullptr ? known : std::to_string(error);
}

Diagnosis diagnose(int error, const RingRestrictions& restrictions) {
  const std::string name = errno_name(error);
  const auto blame = [&](const char* layer, const std::string& cause, const char* fix) {
    return Diagnosis{name, layer, fmt::format("{} ({}): {}.", cause, name, fix)};
  };

  const bool sysctl_denies =
      restrictions.sysctl == 2 || (restrictions.sysctl == 1 && !restrictions.sysctl_exempts_us);
  if (error == EPERM && sysctl_denies) {
    return blame("sysctl", "The sysctl kernel.io_uring_disabled blocks io_uring",
                 "run `sudo sysctl kernel.io_uring_disabled=0` on the host");
  }
  if ((error == EPERM || error == ENOSYS) && restrictions.seccomp_filtered) {
    // Only a kernel that has io_uring has the sysctl. Before it existed, the two look alike.
    const bool may_be_kernel = error == ENOSYS && !restrictions.sysctl;
    return blame("seccomp",
                 may_be_kernel ? "A seccomp filter blocks io_uring, unless the kernel lacks it"
                               : "A seccomp filter blocks io_uring",
                 "use a profile that allows io_uring_setup, io_uring_enter and io_uring_register, "
                 "such as labs/image/seccomp.json");
  }
  switch (error) {
    case ENOSYS:
      return blame("kernel", "This kernel has no io_uring", "boot one built with CONFIG_IO_URING");
    case EINVAL:
      return blame("kernel", "This kernel's io_uring is too old", "use Linux 6.0 or later");
    case EACCES:
      return blame("selinux", "A security module, most likely SELinux, denies the ring",
                   "install the module in deploy/selinux, or allow this process's domain to create "
                   "anon_inode files of type io_uring_t");
    case ENOMEM:
      return blame("memlock", "This user has no locked memory left for a ring or its buffers",
                   "raise RLIMIT_MEMLOCK (`ulimit -l`) to 8192 KiB or more, or close other rings");
    default:
      return blame("unknown", "A ring could not be created", "check `dmesg` and `ulimit -n`");
  }
}

std::optional<Diagnosis> probe_ring() {
  // SINGLE_ISSUER, from Linux 6.0, is the newest flag that a ring of ours cannot do without.
  // region: probe
  io_uring ring{};
  int result = ::io_uring_queue_init(8, &ring, IORING_SETUP_SINGLE_ISSUER);
  if (result == 0) {
    // A filter may allow one of the three syscalls and not the other two.
    result = ::io_uring_get_events(&ring);
    if (result == 0) result = ::io_uring_register_files_sparse(&ring, 1);
    ::io_uring_queue_exit(&ring);
  }
  if (result == 0) return std::nullopt;
  return diagnose(-result, RingRestrictions::of_this_process());
  // endregion: probe
}

std::optional<Diagnosis> probe_io_uring() {
  if (auto blocked = probe_ring()) return blocked;
  return probe_features();
}

void require_io_uring() {
  if (const auto blocked = probe_io_uring()) throw UnsupportedHost(blocked->message);
}

}  // namespace ringside

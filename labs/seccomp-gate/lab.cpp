#include "lab/lab.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <cmath>
#include <cstring>

#include "measure/environment.hpp"
#include "measure/report.hpp"
#include "uring/diagnosis.hpp"
#include "uring/ring.hpp"

namespace ringside::labs {
namespace {

constexpr const char* kWorks = "works";

std::string outcome_of(int error) { return error == 0 ? kWorks : errno_name(error); }

// region: both-ways
// Harmless advice about a file. No lab needs it, so Ringside's profile leaves it out.
int advise_by_syscall(const Fd& file) {
  return ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_NORMAL);
}

// The same operation. All that the filter sees is io_uring_enter.
int advise_by_ring(const Fd& file) {
  Ring ring({.sq_entries = 2, .cq_entries = 2});
  ::io_uring_prep_fadvise(ring.next_sqe(), file.get(), 0, 0, POSIX_FADV_NORMAL);
  int error = 0;
  while (ring.drain([&](const io_uring_cqe& cqe) { error = -cqe.res; }) == 0)
    ring.submit_and_wait();
  return error;
}
// endregion: both-ways

void add_restrictions(Json& row) {
  const RingRestrictions restrictions = RingRestrictions::of_this_process();
  row["filtered"] = restrictions.seccomp_filtered ? "yes" : "no";
  row["sysctl"] = restrictions.sysctl ? Json(*restrictions.sysctl) : Json();
  if (!restrictions.sysctl) row["notes"]["sysctl"] = "This kernel has no such setting.";
  rlimit locked{};
  check(::getrlimit(RLIMIT_MEMLOCK, &locked), "getrlimit");
  row["memlock_kib"] = locked.rlim_cur == RLIM_INFINITY ? Json() : Json(locked.rlim_cur / 1024);
  if (locked.rlim_cur == RLIM_INFINITY) row["notes"]["memlock_kib"] = "There is no limit.";
}

}  // namespace

void seccomp_gate(const LabRun& run) {
  emit("environment", {{"values", describe_host()}});
  const std::optional<Diagnosis> blocked = probe_ring();
  const Fd file(check(::open("/proc/self/exe", O_RDONLY | O_CLOEXEC), "open this program"));
  const std::string by_syscall = outcome_of(advise_by_syscall(file));
  const std::string by_ring = blocked ? "no ring" : outcome_of(advise_by_ring(file));
  const std::string diagnosis = blocked ? blocked->message : "Nothing blocks io_uring.";

  Json row{{"name", run.container.empty() ? "host" : run.container},
           {"setup", blocked ? blocked->errno_name : kWorks},
           {"layer", blocked ? blocked->layer : "none"},
           {"diagnosis", diagnosis},
           {"by_syscall", by_syscall},
           {"by_ring", by_ring},
           {"syscall_ns", std::lround(bare_syscall_ns())}};
  add_restrictions(row);

  Json claims = Json::array();
  if (run.container == "engine-default") {
    claims.push_back(verdict_on(
        run.manifest, "default-blocks", blocked && blocked->layer == "seccomp",
        blocked ? diagnosis
                : "The ring was created: this engine's default profile allows io_uring."));
  } else if (run.container == "ringside") {
    claims.push_back(verdict_on(run.manifest, "three-calls-suffice", !blocked, diagnosis));
    claims.push_back(verdict_on(
        run.manifest, "ring-passes-filter",
        blocked ? std::nullopt : std::optional(by_syscall != kWorks && by_ring == kWorks),
        fmt::format("fadvise as a syscall: {}. As a ring operation: {}.", by_syscall, by_ring)));
  }
  emit("summary", {{"rows", Json::array({row})}, {"claims", claims}});
}

}  // namespace ringside::labs

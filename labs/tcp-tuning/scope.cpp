// Which sysctls this network namespace owns, as its own /proc/sys tells.
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>

#include "base/proc_net.hpp"
#include "experiments.hpp"
#include "measure/report.hpp"

namespace ringside::labs {
namespace {

constexpr std::array kSysctls{
    "net.core.somaxconn",       "net.ipv4.tcp_tw_reuse",       "net.ipv4.ip_local_port_range",
    "net.ipv4.tcp_rmem",        "net.ipv4.tcp_wmem",           "net.core.rmem_max",
    "net.core.wmem_max",        "net.core.netdev_max_backlog", "net.ipv4.tcp_mem",
    "net.ipv4.tcp_max_orphans",
};

// region: owner
// The engine mounts all of /proc/sys read-only, but each file keeps its own mode.
std::string_view file_access(const std::string& name) {
  struct stat file{};
  if (::stat(sysctl_path(name).c_str(), &file) < 0) return "missing";
  return (file.st_mode & S_IWUSR) != 0 ? "writable" : "read-only";
}
// endregion: owner

Json row_for(const std::string& name) {
  const std::string_view file = file_access(name);
  Json row{{"name", name},
           {"owner", file == "writable" ? "namespace" : "host"},
           {"file", file},
           {"value", file == "missing" ? Json() : Json(read_sysctl(name))}};
  if (file == "missing") row["notes"]["value"] = "It cannot be read from this namespace.";
  return row;
}

}  // namespace

Json scope(const LabRun& run) {
  Json table = Json::array();
  for (const char* name : kSysctls) {
    const auto unset = run.absent.find(name);
    table.push_back(unset == run.absent.end()
                        ? row_for(name)
                        : Json{{"name", name}, {"unavailable", unset->second}});
  }
  Json claims = Json::array();
  const auto judge = [&](const char* id, const char* name, bool ours) {
    if (run.absent.contains(name)) return;
    const std::string_view file = file_access(name);
    claims.push_back(verdict_on(run.manifest, id, (file == "writable") == ours,
                                fmt::format("In this namespace, {} is {}.", name, file)));
  };
  judge("somaxconn-is-yours", "net.core.somaxconn", true);
  judge("backlog-is-the-hosts", "net.core.netdev_max_backlog", false);
  judge("tcp-mem-is-the-hosts", "net.ipv4.tcp_mem", false);
  return {{"rows", table}, {"claims", claims}};
}

}  // namespace ringside::labs

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstring>

#include "base/host.hpp"
#include "measure/environment.hpp"
#include "measure/report.hpp"
#include "parts.hpp"

namespace ringside::labs {
namespace in_kernel {
namespace {

const char* const kKernelTypes = "/sys/kernel/btf/vmlinux";

const char* side_of(const bpf::Step& step) {
  if (step.sealed.has_value() == step.user.has_value()) return "unknown";
  if (step.sealed) return "kernel";
  return step.user->privilege_level == 3 && step.user->write_error == EPERM ? "user" : "unknown";
}

Json value_of(const bpf::Step& step) {
  if (step.sealed) return *step.sealed;
  return step.user ? Json(step.user->value) : Json();
}

std::string proof_of(const bpf::Step& step) {
  if (!step.user) return step.sealed ? "Wrote the frozen map." : "None.";
  const int error = step.user->write_error;
  return fmt::format("Privilege level {}. Writing the frozen map {}.", step.user->privilege_level,
                     error ? fmt::format("gave {}", ::strerrorname_np(error)) : "succeeded");
}

}  // namespace

bpf::Experiments& open_experiments() {
  const std::filesystem::path ours = std::filesystem::read_symlink("/proc/self/exe");
  const std::filesystem::path file = ours.parent_path().parent_path() / "bpf/libringside-bpf.so";
  if (!std::filesystem::exists(file)) {
    throw UnsupportedHost(
        "The eBPF programs have not been built. Set-up builds them on x86-64, when it runs with "
        "RINGSIDE_ENABLE_BPF=1.");
  }
  // It is never closed: the maps lie over its variables.
  void* library = ::dlopen(file.c_str(), RTLD_NOW);
  void* entry = library != nullptr ? ::dlsym(library, "ringside_bpf_experiments") : nullptr;
  if (entry == nullptr)
    throw std::runtime_error(fmt::format("Could not open the eBPF library: {}", ::dlerror()));
  return *reinterpret_cast<decltype(&ringside_bpf_experiments)>(entry)();
}

// By name in the kernel's BTF. Its version does not tell, nor does the type io_uring_bpf_ops: a
// kernel built without CONFIG_IO_URING_BPF_OPS has that too.
std::string describe_bpf_driven_rings() {
  const std::string types = read_text(kKernelTypes);
  if (types.empty()) return fmt::format("unknown ({} cannot be read)", kKernelTypes);
  for (const char* name : {"bpf_io_uring_submit_sqes", "bpf_struct_ops_io_uring_bpf_ops"}) {
    if (types.find(fmt::format("{0}{1}{0}", '\0', name)) == std::string::npos)
      return fmt::format("absent (the kernel has no {})", name);
  }
  return "present";
}

Json journey(const LabRun& run, bpf::Experiments& experiments) {
  const std::uint64_t start = run.params.at("value");
  const bpf::Journey real = experiments.travel(start, bpf::Dispatch::each);
  const bpf::Journey control = experiments.travel(start, bpf::Dispatch::natively);
  emit("environment", {{"values", {{"frame_bytes", real.frame_bytes}}}});

  Json rows = Json::array();
  std::size_t as_asked = 0;
  std::size_t agreeing = 0;
  for (std::size_t i = 0; i < bpf::kSteps; ++i) {
    const std::string_view asked = i % 2 == 0 ? "kernel" : "user";
    const bpf::Step& step = real.steps[i];
    const bpf::Step& native = control.steps[i];
    as_asked += side_of(step) == asked ? 1 : 0;
    const bool is_native = side_of(native) == std::string_view("user");
    agreeing += is_native && value_of(native) == value_of(step) ? 1 : 0;
    rows.push_back({{"name", fmt::format("segment-{}", i + 1)},
                    {"asked", asked},
                    {"ran", side_of(step)},
                    {"value", value_of(step)},
                    {"proof", proof_of(step)},
                    {"control_ran", side_of(native)},
                    {"control_value", value_of(native)}});
  }
  const Json claims = Json::array(
      {verdict_on(run.manifest, "runs-where-asked", as_asked == bpf::kSteps,
                  fmt::format("{} of {} segments left the proof of the side that they asked for, "
                              "and no other. The scheduler ran {} programs.",
                              as_asked, bpf::kSteps, real.outcome.syscalls)),
       verdict_on(run.manifest, "same-on-either-side", agreeing == bpf::kSteps,
                  fmt::format("Resumed natively, {} of {} segments left the proof of user space "
                              "and the same value.",
                              agreeing, bpf::kSteps))});
  return {{"rows", rows}, {"claims", claims}};
}

}  // namespace in_kernel

// Opening the library loads its programs, so the kernel's verifier has the last word.
void probe_bpf_coroutines() { in_kernel::open_experiments(); }

void bpf_coroutines(const LabRun& run) {
  Json facts = describe_host();
  facts["capabilities"] = find_field(read_text("/proc/self/status"), "CapEff");
  facts["bpf_driven_rings"] = in_kernel::describe_bpf_driven_rings();
  emit("environment", {{"values", facts}});
  const std::string name = run.params.at("experiment");
  const auto experiment = name == "journey" ? in_kernel::journey
                          : name == "reads" ? in_kernel::reads
                                            : in_kernel::resumes;
  emit("summary", experiment(run, in_kernel::open_experiments()));
}

}  // namespace ringside::labs

#include "loader.hpp"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace ringside::bpf {
namespace {

constexpr std::size_t kLogBytes = std::size_t{1} << 20;
constexpr std::size_t kLogBytesShown = 1000;
constexpr std::uint32_t kOnlyKey = 0;
constexpr int kMaxLoads = 5;

// The kernel wants every byte that a command does not use to be zero, and {} clears one member.
bpf_attr zeroed() {
  bpf_attr attr;
  std::memset(&attr, 0, sizeof attr);
  return attr;
}

int call(bpf_cmd command, bpf_attr& attr) {
  return static_cast<int>(::syscall(SYS_bpf, command, &attr, sizeof attr));
}

std::uint64_t address_of(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }

bool has_capability() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  check(::syscall(SYS_capget, &header, sets.data()), "read the capabilities");
  const auto has = [&](int id) {
    return (sets[CAP_TO_INDEX(id)].effective & CAP_TO_MASK(id)) != 0;
  };
  return has(CAP_BPF) || has(CAP_SYS_ADMIN);
}

[[noreturn]] void refuse(int error, const std::string& what) {
  if (!has_capability()) {
    throw UnsupportedHost(
        "Loading eBPF needs CAP_BPF, which this process does not have. Run the lab in its "
        "container, on an engine that runs as root, with RINGSIDE_ENABLE_BPF=1.");
  }
  if (error == EPERM || error == EACCES || error == ENOSYS) {
    throw UnsupportedHost(
        "The kernel refused to " + what + " (" + ::strerrorname_np(error) +
        "), although this process has CAP_BPF. That counts for nothing "
        "in a user namespace, so use an engine that runs as root. Otherwise look for a seccomp "
        "filter, an SELinux denial, or a kernel built without CONFIG_BPF_SYSCALL.");
  }
  throw_errno(error, what);
}

Fd create_map(std::size_t bytes, std::uint32_t flags) {
  bpf_attr attr = zeroed();
  attr.map_type = BPF_MAP_TYPE_ARRAY;
  attr.key_size = sizeof kOnlyKey;
  attr.value_size = bytes;
  attr.max_entries = 1;
  attr.map_flags = flags;
  Fd map(call(BPF_MAP_CREATE, attr));
  if (!map) refuse(errno, "create a map");
  return map;
}

bpf_attr element(int map, const void* value) {
  bpf_attr attr = zeroed();
  attr.map_fd = map;
  attr.key = address_of(&kOnlyKey);
  attr.value = address_of(value);
  return attr;
}

// The verifier takes a callback only if BTF says that it is static. This is the least that does:
// one `static void f(void)`, whose arguments the verifier then works out for itself.
constexpr std::uint32_t kStaticFunctionType = 2;
Fd load_static_function_type() {
  struct Btf {
    btf_header header;
    std::array<btf_type, 2> types;
    std::array<char, 4> names;
  };
  const Btf btf{.header = {.magic = BTF_MAGIC,
                           .version = BTF_VERSION,
                           .hdr_len = sizeof(btf_header),
                           .type_len = sizeof Btf::types,
                           .str_off = sizeof Btf::types,
                           .str_len = sizeof Btf::names},
                .types = {{{.info = BTF_KIND_FUNC_PROTO << 24},
                           {.name_off = 1, .info = BTF_KIND_FUNC << 24, .type = 1}}},
                .names = {'\0', 'f', '\0', '\0'}};
  bpf_attr attr = zeroed();
  attr.btf = address_of(&btf);
  attr.btf_size = sizeof btf;
  Fd loaded(call(BPF_BTF_LOAD, attr));
  if (!loaded) refuse(errno, "load a callback's type");
  return loaded;
}

// Loads the program again, with the log on.
[[noreturn]] void explain(int error, const std::string& name, bpf_attr& attr) {
  std::string log(kLogBytes, '\0');
  attr.log_level = 1;
  attr.log_buf = address_of(log.data());
  attr.log_size = log.size();
  const Fd again(call(BPF_PROG_LOAD, attr));
  log.resize(log.find('\0'));
  if (log.empty()) refuse(error, "load " + name);
  throw std::runtime_error("The verifier rejected " + name + ":\n" +
                           log.substr(log.size() - std::min(log.size(), kLogBytesShown)));
}

}  // namespace

// region: share
void Maps::share(std::string_view name, std::span<std::byte> memory) {
  Fd map = create_map(memory.size(), BPF_F_MMAPABLE);
  if (::mmap(memory.data(), memory.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             map.get(), 0) == MAP_FAILED) {
    throw_errno(errno, "map a BPF map");
  }
  maps_.emplace(name, std::move(map));
}
// endregion: share

void Maps::add_frozen(std::string_view name, std::size_t bytes) {
  Fd map = create_map(bytes, 0);
  bpf_attr attr = zeroed();
  attr.map_fd = map.get();
  check(call(BPF_MAP_FREEZE, attr), "freeze a map");
  maps_.emplace(name, std::move(map));
}

void Maps::read(std::string_view name, void* value) const {
  bpf_attr attr = element(fd_of(name), value);
  check(call(BPF_MAP_LOOKUP_ELEM, attr), "read a map");
}

int Maps::try_write(std::string_view name, const void* value) const {
  bpf_attr attr = element(fd_of(name), value);
  return call(BPF_MAP_UPDATE_ELEM, attr) < 0 ? errno : 0;
}

int Maps::fd_of(std::string_view name) const {
  const auto found = maps_.find(name);
  if (found == maps_.end()) throw std::logic_error("No map is named " + std::string(name));
  return found->second.get();
}

Program::Program(const embedded::Program& code, const Maps& maps) {
  std::vector<int> map_fds;
  map_fds.reserve(code.maps.size());
  for (const std::string_view name : code.maps) map_fds.push_back(maps.fd_of(name));

  // This type has no hook to attach to: it runs only when its owner asks.
  bpf_attr attr = zeroed();
  attr.prog_type = BPF_PROG_TYPE_SYSCALL;
  attr.prog_flags = BPF_F_SLEEPABLE;
  attr.insns = address_of(code.instructions.data());
  attr.insn_cnt = code.instructions.size();
  attr.fd_array = address_of(map_fds.data());
  attr.license = address_of("");  // No helper that it calls is for GPL programs alone.
  code.name.copy(attr.prog_name, sizeof attr.prog_name - 1);

  const std::array<bpf_func_info, 2> functions{
      {{0, kStaticFunctionType}, {code.callback_at, kStaticFunctionType}}};
  const Fd types = code.callback_at > 0 ? load_static_function_type() : Fd();
  if (types) {
    attr.prog_btf_fd = types.get();
    attr.func_info = address_of(functions.data());
    attr.func_info_cnt = functions.size();
    attr.func_info_rec_size = sizeof(bpf_func_info);
  }
  // The verifier gives up with EAGAIN when a signal is pending.
  for (int tries = 0; tries < kMaxLoads; ++tries) {
    fd_.reset(call(BPF_PROG_LOAD, attr));
    if (fd_ || errno != EAGAIN) break;
  }
  if (const int error = errno; !fd_) explain(error, std::string(code.name), attr);
}

void Program::run() const {
  bpf_attr attr = zeroed();
  attr.test.prog_fd = fd_.get();
  check(call(BPF_PROG_TEST_RUN, attr), "run a program");
}

}  // namespace ringside::bpf

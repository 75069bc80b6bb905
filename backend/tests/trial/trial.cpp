// Stands in for ringside-lab, and misbehaves on request. Every misdeed is bounded, so that it is
// also safe in a container that lacks the limit under test.
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "otlp.hpp"

namespace {

constexpr int kMaxForks = 100;
constexpr int kMaxFiles = 500;
constexpr int kMaxMib = 256;
constexpr int kFloodKib = 12 * 1024;
constexpr int kDeafSeconds = 90;
constexpr useconds_t kDripUs = 20'000;

struct Options {
  std::string act = "succeed";
  std::string cpus;
  std::string run_id;
  std::string container;
  int samples = 3;
  int padding_bytes = 0;
  bool lifeline = false;
};

Options parse(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("act=")) options.act = value;
    if (word.starts_with("samples=")) options.samples = std::stoi(value);
    if (word.starts_with("padding_bytes=")) options.padding_bytes = std::stoi(value);
    if (word == "--cpus") options.cpus = argv[++i];
    if (word == "--run-id") options.run_id = argv[++i];
    if (word == "--container") options.container = argv[++i];
    if (word == "--lifeline") options.lifeline = true;
  }
  return options;
}

int probe() {
  utsname system{};
  uname(&system);
  std::printf(R"({"type":"environment","values":{"kernel":"%s"}})"
              "\n",
              system.release);
  io_uring_params params{};
  if (syscall(SYS_io_uring_setup, 4, &params) >= 0) {
    std::puts(R"({"type":"probe","io_uring":true})");
    return 0;
  }
  std::puts(R"({"type":"probe","io_uring":false,"message":"A ring was refused: allow it."})");
  return 3;
}

void write_samples(int count, int padding_bytes = 0, useconds_t pause_us = 0) {
  const std::string padding(padding_bytes, 'x');
  for (int i = 1; i <= count; ++i) {
    std::printf(R"({"type":"sample","name":"fast","t_s":%d,"progress":%f,"phase":"measure",)"
                R"("req_per_s":%d,"padding":"%s"})"
                "\n",
                i, 1.0 * i / count, 1000 * i, padding.c_str());
    if (pause_us > 0) usleep(pause_us);
  }
}

int write_summary(const char* rate = "123456.7") {
  std::printf(
      R"({"type":"summary","rows":[{"name":"fast","req_per_s":%s,"cpu_us":8.126},)"
      R"({"name":"slow","req_per_s":120000,"cpu_us":null,)"
      R"("notes":{"cpu_us":"[bold]no clock[/bold] :smile: \u001b[2J"}},)"
      R"({"name":"absent","unavailable":"The kernel lacks it."}],)"
      R"("comparisons":[{"row":"fast","baseline":"slow","metric":"req_per_s","ratio":1.03,)"
      R"("low":0.97,"high":1.09,"pairs":30,"verdict":"too_close"}],)"
      R"("claims":[{"id":"fast-is-faster","text":"Fast is faster.","verdict":"did_not_hold",)"
      R"("evidence":"It was a tie."}],)"
      R"("plots":[{"id":"tail","title":"Tail","x":{"label":"p","scale":"percentile"},)"
      R"("y":{"label":"us","scale":"log"},"series":[{"name":"fast","points":[[50,9.5]]}]}]})"
      "\n",
      rate);
  return 0;
}

int report_error(const char* kind, int exit_code) {
  std::fputs("last words\n", stderr);
  std::printf(R"({"type":"error","kind":"%s","message":"As asked."})"
              "\n",
              kind);
  return exit_code;
}

std::string read_file(const char* path) {
  char text[8192];
  const int fd = open(path, O_RDONLY);
  const ssize_t size = read(fd, text, sizeof text);
  close(fd);
  return {text, size > 0 ? static_cast<size_t>(size) : 0};
}

long status_field(const char* name, int base) {
  const std::string status = read_file("/proc/self/status");
  return std::strtol(status.c_str() + status.find(name) + std::strlen(name), nullptr, base);
}

// Each interface has one line with a colon.
long count_interfaces() {
  long count = 0;
  for (const char c : read_file("/proc/net/dev")) count += c == ':';
  return count;
}

long count_reachable_cpus() {
  cpu_set_t cpus;
  std::memset(&cpus, 0xff, sizeof cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
  sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

// The children exit at once. Never reaped, they still count against the limit.
long count_forks() {
  long count = 0;
  for (; count < kMaxForks; ++count) {
    const pid_t pid = fork();
    if (pid == 0) _exit(0);
    if (pid < 0) break;
  }
  return count;
}

long count_files() {
  long count = 0;
  while (count < kMaxFiles && dup(0) >= 0) ++count;
  return count;
}

long can_create(const char* path) { return open(path, O_CREAT | O_WRONLY, 0600) >= 0; }

long can_make_user_namespace() {
  const long pid = syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
  if (pid == 0) _exit(0);
  return pid > 0;
}

long can_set_up_aio() {
  unsigned long context = 0;
  return syscall(SYS_io_setup, 1, &context) == 0;
}

// No kernel lets a process without CAP_BPF make a queue map.
long can_use_bpf() {
  bpf_attr map{};
  map.map_type = BPF_MAP_TYPE_QUEUE;
  map.value_size = map.max_entries = 1;
  return syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof map) >= 0;
}

void report(const char* name, long value) {
  std::printf(R"({"type":"environment","values":{"%s":%ld}})"
              "\n",
              name, value);
}

int inspect() {
  rlimit core{};
  getrlimit(RLIMIT_CORE, &core);
  report("uid", getuid());
  report("capabilities", status_field("CapBnd:", 16));
  report("no_new_privileges", status_field("NoNewPrivs:", 10));
  report("seccomp_mode", status_field("Seccomp:", 10));
  report("writes_root", can_create("/scratch/file"));
  report("writes_tmp", can_create("/tmp/file"));
  report("writes_shm", can_create("/dev/shm/file"));
  report("interfaces", count_interfaces());
  report("netlink", socket(AF_NETLINK, SOCK_RAW, 0) >= 0);
  report("aio", can_set_up_aio());
  report("bpf", can_use_bpf());
  report("user_namespace", can_make_user_namespace());
  report("core_dumps", core.rlim_max != 0);
  report("sees_proxy", std::getenv("ftp_proxy") != nullptr);
  report("reachable_cpus", count_reachable_cpus());
  report("forks", count_forks());
  report("files", count_files());
  return write_summary();
}

int eat() {
  constexpr size_t kMib = 1 << 20;
  for (int mib = 0; mib < kMaxMib; ++mib) {
    void* block = mmap(nullptr, kMib, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) {
      std::fprintf(stderr, "refused memory after %d MiB\n", mib);
      return 1;
    }
    std::memset(block, 1, kMib);
  }
  return write_summary();
}

int eat_in_child() {
  if (fork() == 0) _exit(eat());
  wait(nullptr);
  return report_error("lab_failed", 1);
}

int hold(bool heed_lifeline) {
  write_samples(1);
  char byte;
  if (heed_lifeline) return read(0, &byte, 1) == 0 ? 1 : 2;
  sleep(kDeafSeconds);
  return 1;
}

int flood(const char* line_end) {
  const std::string kib(1023, 'x');
  for (int i = 0; i < kFloodKib; ++i) std::printf("%s%s", kib.c_str(), line_end);
  return hold(false);
}

int noisy() {
  std::puts("not JSON \xff");
  std::puts(R"({"type":"sample","name":"fast","t_s":1,"progress":0,"phase":"measure","x":NaN})");
  std::puts(R"({"type":"sample","name":"fast"})");
  write_samples(1);
  return write_summary();
}

// As one of several containers: a row, a claim and a series of its own, and what it was given.
int take_part(const Options& options) {
  const char* name = options.container.c_str();
  report("migrates", std::stol(read_file("/proc/sys/net/ipv4/tcp_migrate_req")));
  const std::string ports = read_file("/proc/sys/net/ipv4/ip_local_port_range");
  report("last_port", std::stol(ports.substr(ports.find('\t'))));
  report("netlink", socket(AF_NETLINK, SOCK_RAW, 0) >= 0);
  report("uid", getuid());
  std::puts(R"({"type":"warning","code":"trial","message":"These numbers are made up."})");
  write_samples(options.samples, options.padding_bytes);
  // No newline, which must not join this line to the next container's first.
  std::printf(
      R"({"type":"summary","rows":[{"name":"%1$s","req_per_s":1,"cpu_us":2}],)"
      R"("comparisons":[{"row":"%1$s","baseline":"%1$s","metric":"req_per_s","ratio":1,)"
      R"("low":1,"high":1,"pairs":2,"verdict":"too_close"}],)"
      R"("claims":[{"id":"%1$s","text":"It ran.","verdict":"held","evidence":"It did."}],)"
      R"("plots":[{"id":"spread","title":"Spread","kind":"bars",)"
      R"("x":{"label":"Listener","scale":"linear"},"y":{"label":"Connections","scale":"linear"},)"
      R"("series":[{"name":"%1$s","points":[[0,4],[1,8]]}]}]})",
      name);
  return 0;
}

int succeed(const Options& options) {
  std::printf(R"({"type":"environment","values":{"cpus":"%s","engine":"forged"}})"
              "\n",
              options.cpus.c_str());
  std::puts(R"({"type":"warning","code":"trial","message":"These numbers are made up."})");
  write_samples(options.samples, options.padding_bytes, options.act == "drip" ? kDripUs : 0);
  write_summary();
  otlp::write_root_span(options.run_id);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc > 1 && std::strcmp(argv[1], "probe") == 0) return probe();
  const Options options = parse(argc, argv);
  const std::string& act = options.act;
  // Of several containers, only the one named "actor" misbehaves.
  const bool is_extra = options.container != "actor" || act == "succeed";
  if (!options.container.empty() && is_extra) return take_part(options);
  if (act == "traced" || act == "hold") otlp::write_call(options.run_id);
  if (act == "forge") otlp::write_call("another run");
  if (act == "succeed" || act == "traced" || act == "forge" || act == "drip")
    return succeed(options);
  if (act == "inspect") return inspect();
  if (act == "hold") return hold(options.lifeline);
  if (act == "deaf") return hold(false);
  if (act == "fail") return report_error("lab_failed", 1);
  if (act == "unsupported") return report_error("unsupported_host", 3);
  if (act == "crash") __builtin_trap();
  if (act == "silent") return 0;
  if (act == "eat") return eat();
  if (act == "child_eats") return eat_in_child();
  if (act == "flood") return flood("\n");
  if (act == "long_line") return flood("");
  if (act == "noisy") return noisy();
  if (act == "nan") return write_summary("NaN");
  return 7;
}

#include <fmt/format.h>
#include <httplib.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include "cli/commands.hpp"
#include "lab/registry.hpp"
#include "load/generator.hpp"
#include "servers/serve_telemetry.hpp"
#include "uring/diagnosis.hpp"

namespace ringside {
namespace {

constexpr Nanos kHealthTimeout = 500ms;
constexpr int kHealthThreads = 2;

// A server on a thread of its own. If it fails, all the others are told to stop.
class ServerThread {
 public:
  ServerThread(const ServerKind& kind, const Endpoint& endpoint, const StopEvent& stop, Nanos drain)
      : kind_(kind), stop_(stop), endpoint_(endpoint), telemetry_(kind) {
    std::promise<std::uint16_t> listening;
    std::future<std::uint16_t> port = listening.get_future();
    ended_ = std::async(std::launch::async, [&, drain, listening = std::move(listening)]() mutable {
      ::pthread_setname_np(::pthread_self(), std::string(kind_.name).c_str());
      // Moved to the stack, so that a server that throws before it listens breaks the promise.
      std::promise<std::uint16_t> promise = std::move(listening);
      try {
        telemetry_.serve({.endpoint = endpoint_,
                          .stop = stop_,
                          .drain_timeout = drain,
                          .on_listening = [&](std::uint16_t bound) { promise.set_value(bound); }});
      } catch (...) {
        stop_.set();
        throw;
      }
    });
    try {
      endpoint_.port = port.get();
    } catch (const std::future_error&) {
      join();
    }
    announce(kind.name, endpoint_);
  }
  ServerThread(const ServerThread&) = delete;
  ServerThread& operator=(const ServerThread&) = delete;
  ~ServerThread() { stop_.set(); }

  // Throws what the server threw.
  void join() { ended_.get(); }

  [[nodiscard]] std::string_view name() const { return kind_.name; }

  // An accepted connection proves only that the kernel is alive, so this asks for a real echo.
  [[nodiscard]] bool answers() const {
    try {
      Generator client(endpoint_, kind_.protocol, {.conns = 1}, Idle::sleep, kHealthTimeout);
      Histogram latencies;
      const LoadTally tally =
          client.run({.length = 1ns, .answer_timeout = kHealthTimeout}, latencies);
      return tally.requests > 0 && tally.errors == 0;
    } catch (const std::exception&) {
      return false;
    }
  }

 private:
  const ServerKind& kind_;
  const StopEvent& stop_;
  Endpoint endpoint_;
  ServeTelemetry telemetry_;
  std::future<void> ended_;
};

void report_health(std::span<const ServerThread> servers, const StopEvent& stop,
                   httplib::Response& response) {
  bool healthy = !stop.is_set();
  std::string body = healthy ? "" : "draining\n";
  for (const ServerThread& server : servers) {
    const bool answers = server.answers();
    healthy &= answers;
    body += fmt::format("{}: {}\n", server.name(), answers ? "ok" : "no answer");
  }
  response.status = healthy ? httplib::OK_200 : httplib::ServiceUnavailable_503;
  response.set_content(body, "text/plain");
}

std::uint16_t bind_health(httplib::Server& http, const Endpoint& endpoint) {
  // The echo ports are shared by design. This one is not, so a second demo fails instead of
  // quietly taking half of the first one's connections.
  http.set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const std::string& host = endpoint.host;
  const int port = endpoint.port == 0
                       ? http.bind_to_any_port(host)
                       : (http.bind_to_port(host, endpoint.port) ? endpoint.port : -1);
  if (port < 0) {
    throw std::runtime_error(fmt::format("/healthz cannot listen on {}: is another demo running?",
                                         endpoint.to_string()));
  }
  return static_cast<std::uint16_t>(port);
}

// A server has one listener, so of a name's addresses it takes the one that most clients can reach.
std::string address_to_listen_on(const std::string& host) {
  const std::vector<Endpoint> found = resolve(host, 0);
  return std::ranges::min(found, {}, &Endpoint::is_ipv6).host;
}

}  // namespace

void announce(std::string_view name, const Endpoint& endpoint) {
  fmt::print("{} listening on {}\n", name, endpoint.to_string());
  std::fflush(stdout);
}

ExitCode list_servers() {
  for (const ServerKind& kind : all_servers()) {
    const char* other = kind.protocol == Protocol::grpc ? "grpc" : "http";
    fmt::print("{} {}\n", kind.name, kind.protocol == Protocol::tcp ? "tcp" : other);
  }
  return kSuccess;
}

ExitCode serve_one(const ServeOptions& options) {
  const ServerKind& kind = find_server(options.server);
  if (const auto caveat = kind.caveat()) fmt::print(stderr, "ringside-lab: {}\n", *caveat);
  const std::string host = address_to_listen_on(options.host);
  const StopEvent stop;
  ServeTelemetry(kind).serve(
      {.endpoint = {host, options.port},
       .stop = stop,
       .drain_timeout = std::chrono::milliseconds(options.drain_ms),
       .on_listening = [&](std::uint16_t port) { announce(kind.name, {host, port}); }});
  return kSuccess;
}

ExitCode serve_demo(const ServeOptions& options) {
  require_io_uring();
  const std::string host = address_to_listen_on(options.host);
  listen_on({host, 0});  // A bad address gets its own message, ahead of any other.
  const StopEvent stop;
  httplib::Server http;
  const std::uint16_t health_port = bind_health(http, {host, options.health_port});

  const auto start = [&](std::string_view name, std::uint16_t port) {
    return ServerThread(find_server(name), {host, port}, stop,
                        std::chrono::milliseconds(options.drain_ms));
  };
  std::array servers{start("grpc", options.grpc_port), start("uring", options.uring_port),
                     start("asio", options.asio_port)};

  http.new_task_queue = [] { return new httplib::ThreadPool(kHealthThreads); };
  http.set_keep_alive_max_count(1);
  http.set_keep_alive_timeout(1);
  http.set_read_timeout(1s);
  http.Get("/healthz", [&](const httplib::Request& /*request*/, httplib::Response& response) {
    report_health(servers, stop, response);
  });
  const std::jthread health([&](const std::stop_token& leaving) {
    const std::stop_callback on_leaving(leaving, [&] { http.stop(); });
    http.listen_after_bind();
  });
  http.wait_until_ready();
  announce("healthz", {host, health_port});

  stop.wait();
  for (ServerThread& server : servers) server.join();
  return kSuccess;
}

}  // namespace ringside

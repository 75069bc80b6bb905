#pragma once

#include "servers/server.hpp"

namespace ringside {

// Where a command has the port to listen on.
inline constexpr std::string_view kPortPlaceholder = "{port}";

// A shell gives this plus a signal's number as the exit code of a program that the signal ended.
inline constexpr int kSignalExitBase = 128;

// Runs `context.command` in a shell, and stays as its keeper: it adopts whatever that forks, and on
// SIGTERM, or when its own parent dies, it ends them all. If the server ends by itself, this exits
// with its code. Either way, the end of the server's output goes to standard error.
void keep_outside_server(const ServerContext& context);

// The same for the program at the path `context.command`, as base/confined.hpp runs it.
void keep_confined_server(const ServerContext& context);

// A server that is someone else's program. `name` must outlive the result.
inline ServerKind outside_server(std::string_view name) {
  return {name, Protocol::tcp, keep_outside_server};
}

inline ServerKind confined_server(std::string_view name) {
  return {name, Protocol::tcp, keep_confined_server};
}

inline bool is_outside(const ServerKind& kind) {
  return kind.serve == keep_outside_server || kind.serve == keep_confined_server;
}

// Throws UsageError unless the command has somewhere for the port.
void require_port_placeholder(std::string_view command);

// For a status from waitpid.
int as_shell_code(int status);

// Such as "exited with code 1", for a code as a shell gives it.
std::string describe_exit(int code);

}  // namespace ringside

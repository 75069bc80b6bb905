#pragma once

#include <optional>
#include <string>

#include "uring/diagnosis.hpp"

// Probes for single features of io_uring.
// A kernel's version does not say what its io_uring can do: distributions backport features, and
// now and then break one. So each of these tries the very operation.
namespace ringside {

// The first thing that the load generator and the servers need, and this kernel refuses. The caller
// has seen that a ring can be created.
std::optional<Diagnosis> probe_features();

// Whether a ring's write to a socket accepts RWF_NOWAIT, as it does from Linux 6.5.
bool sockets_take_nowait_writes();

}  // namespace ringside

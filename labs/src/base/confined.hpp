// Runs a reader's program beside the checker, as the same user, and out of its reach.
#pragma once

#include <cstddef>
#include <string>

namespace ringside {

inline constexpr unsigned kMostRingEntries = 512;

// Reads a program from standard input into memory, and gives its path. From here on, no other
// process can open the memory or the descriptors of this one, or of any that it forks.
std::string receive_program(std::size_t bytes);

// Replaces this process, and passes on only its first three descriptors. The program is killed if
// it starts a process or a thread, or signals or traces another. Returns only on failure.
void become_confined(const std::string& path, const std::string& argument);

}  // namespace ringside

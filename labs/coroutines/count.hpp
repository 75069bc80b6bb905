#pragma once

#include "lab/lab.hpp"

namespace ringside::labs {

// Counts one file through the coroutine library and with plain reads, and writes the whole run.
void count_characters(const LabRun& run);

}  // namespace ringside::labs

// The lab's timed experiments, and the library that they run.
#pragma once

#include "lab/lab.hpp"
#include "program/experiments.hpp"

namespace ringside::labs::in_kernel {

// Opens the library that Clang built. Throws UnsupportedHost if it is not there, or cannot load.
bpf::Experiments& open_experiments();

// Each gives a summary.
Json journey(const LabRun& run, bpf::Experiments& experiments);
Json resumes(const LabRun& run, bpf::Experiments& experiments);
Json reads(const LabRun& run, bpf::Experiments& experiments);

}  // namespace ringside::labs::in_kernel

// The lab's experiments.
#pragma once

#include "lab/lab.hpp"

// Each returns its summary.
namespace ringside::labs {

Json nagle(const LabRun& run);
Json buffers(const LabRun& run);
Json churn(const LabRun& run);
Json scope(const LabRun& run);
Json leak(const LabRun& run);

}  // namespace ringside::labs

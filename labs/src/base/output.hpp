// A run's output: JSON lines on standard output, as docs/lab-format.md describes them.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string_view>

namespace ringside {

using Json = nlohmann::ordered_json;

// Writes one line of a run's output. Only the process that drives the run calls this, and only
// between slices, so a slow reader delays the run but cannot stall anything that is being measured.
void emit(std::string_view type, const Json& fields);

// From now on the observer sees each line too, once it is written. Null ends that.
void observe_output(std::function<void(std::string_view type, const Json& fields)> observer);

void warn(std::string_view code, std::string_view message);

// To five significant digits, which is more than any of our measurements has.
double rounded(double value);

}  // namespace ringside

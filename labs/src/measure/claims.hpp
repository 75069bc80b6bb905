// Verdicts on the claims of a lab's manifest.
#pragma once

#include <optional>
#include <span>

#include "base/output.hpp"
#include "measure/series.hpp"

namespace ringside {

// For an echo lab, before it measures: warns of each claim that names a row which the run lacks,
// and throws if one names a metric that slices lack. In one of `several_containers`, a claim that
// names none of `rows` is left to the others.
void check_claims(const Json& claims, const Json& params, std::span<const std::string> rows,
                  bool several_containers);

// The verdict on each claim that has a `test`, applies at these parameters and has both its rows.
Json judge_claims(const Json& claims, const Json& params, std::span<const Series> rows);

// The same, from comparisons that the lab has made. It warns of a claim that none of them tests,
// unless `table` has one of its rows as unavailable, which already gives the reason.
Json judge_comparisons(const Json& manifest, const Json& params, const Json& comparisons,
                       const Json& table = Json::array());

// For a claim with no `test`, which its lab judges. Without `held`, it is too close to call.
Json verdict_on(const Json& manifest, std::string_view id, std::optional<bool> held,
                std::string_view evidence);

// Leaves out the verdicts on claims that do not apply at these parameters.
Json applicable(const Json& manifest, const Json& params, const Json& verdicts);

}  // namespace ringside

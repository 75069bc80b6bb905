#include "measure/claims.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ringside {
namespace {

std::string format_ratio(double ratio) {
  return ratio < 100 ? fmt::format("{:.3g}", ratio) : fmt::format("{:.0f}", ratio);
}

const Json& find_by(const Json& list, const char* key, std::string_view value) {
  const auto found =
      std::ranges::find(list, value, [&](const Json& each) -> std::string { return each.at(key); });
  if (found == list.end()) throw std::logic_error(fmt::format("nothing has the {} {}", key, value));
  return *found;
}

bool claim_applies(const Json& claim, const Json& params) {
  const Json when = claim.value("when", Json::object());
  return std::ranges::all_of(when.items(), [&](const auto& condition) {
    const Json& actual = params.at(condition.key());
    const Json& wanted = condition.value();
    if (!wanted.is_object()) return actual == wanted;
    return actual >= wanted.value("min", actual) && actual <= wanted.value("max", actual);
  });
}

Json judge(const Json& claim, std::string_view words, const std::optional<Ratio>& ratio) {
  const Json& test = claim.at("test");
  const bool at_least = test.contains("at_least");
  const double threshold = test.at(at_least ? "at_least" : "at_most");
  Json result{{"id", claim.at("id")},
              {"text", claim.at("text")},
              {"verdict", "too_close"},
              {"evidence", fmt::format("Too few slices measured the {} in both rows.", words)}};
  if (!ratio) return result;

  if (const Side side = side_of(*ratio, threshold); side != Side::too_close) {
    result["verdict"] = (side == Side::above) == at_least ? "held" : "did_not_hold";
  }
  result["evidence"] =
      fmt::format("The {} of {} was {} times {}'s ({} to {}), and the claim needs at {} {}.", words,
                  test.at("row").get<std::string>(), format_ratio(ratio->value),
                  test.at("baseline").get<std::string>(), format_ratio(ratio->low),
                  format_ratio(ratio->high), at_least ? "least" : "most", threshold);
  result["measured"] = {{"ratio", rounded(ratio->value)},
                        {"low", rounded(ratio->low)},
                        {"high", rounded(ratio->high)},
                        {"needs", at_least ? "at_least" : "at_most"},
                        {"threshold", threshold}};
  return result;
}

// A faster generator might have drawn more from a server that it limited: up to what that server's
// CPU time per request allows. So the verdict must also hold as far as the ratio of those.
Json judge_rate(const Json& claim, const Series& row, const Series& baseline) {
  auto ratio = compare(row, baseline, "req_per_s");
  const auto cpu = compare(row, baseline, "cpu_us_per_req");
  const std::vector<std::string> limited = generator_bound_among(row, baseline);
  if (!ratio || !cpu || limited.empty()) return judge(claim, "rate", ratio);
  if (row.is_generator_bound()) ratio->high = std::max(ratio->high, 1 / cpu->low);
  if (baseline.is_generator_bound()) ratio->low = std::min(ratio->low, 1 / cpu->high);
  Json result = judge(claim, "rate", ratio);
  result["measured"]["generator_bound"] = limited;
  result["evidence"].get_ref<std::string&>() += fmt::format(
      " The generator limited {}, so the interval also covers the rate that CPU time implies.",
      fmt::join(limited, " and "));
  return result;
}

// A claim's `test`, without its bound.
struct ClaimTest {
  std::string row;
  std::string baseline;
  std::string metric;

  // Also reads a comparison, which has the same three fields.
  static ClaimTest of(const Json& test) {
    return {test.at("row"), test.at("baseline"), test.at("metric")};
  }
  bool operator==(const ClaimTest&) const = default;
};

std::optional<ClaimTest> test_at(const Json& claim, const Json& params) {
  if (!claim.contains("test") || !claim_applies(claim, params)) return std::nullopt;
  return ClaimTest::of(claim.at("test"));
}

void warn_not_judged(const Json& claim, std::string_view reason) {
  warn("claim_not_judged",
       fmt::format("The claim {} gets no verdict: {}.", claim.at("id").get<std::string>(), reason));
}

// A column that the manifest spells out goes by its label, and a standard one by its metric's
// words.
std::string describe_column(const Json& manifest, const std::string& key) {
  for (const Json& column : manifest.at("columns")) {
    if (column.value("key", "") != key) continue;
    std::string words = column.at("label");
    words[0] = static_cast<char>(std::tolower(words[0]));
    return words;
  }
  return std::string(describe_metric(key).value_or(key));
}

}  // namespace

void check_claims(const Json& claims, const Json& params, std::span<const std::string> rows,
                  bool several_containers) {
  const auto lacks = [&](const std::string& name) { return std::ranges::count(rows, name) == 0; };
  for (const Json& claim : claims) {
    const auto test = test_at(claim, params);
    if (!test || (several_containers && lacks(test->row) && lacks(test->baseline))) continue;
    if (lacks(test->row) || lacks(test->baseline)) {
      warn_not_judged(
          claim, fmt::format("{} is not among this run's rows, which are {}",
                             lacks(test->row) ? test->row : test->baseline, fmt::join(rows, ", ")));
    } else if (!describe_metric(test->metric)) {
      throw std::runtime_error(
          fmt::format("The claim {} compares {}, which an echo lab does not measure in each slice.",
                      claim.at("id").get<std::string>(), test->metric));
    }
  }
}

Json judge_claims(const Json& claims, const Json& params, std::span<const Series> rows) {
  Json verdicts = Json::array();
  for (const Json& claim : claims) {
    const auto test = test_at(claim, params);
    if (!test) continue;
    const Series* row = find_series(rows, test->row);
    const Series* baseline = find_series(rows, test->baseline);
    if (row == nullptr || baseline == nullptr) continue;
    const std::string_view words = describe_metric(test->metric).value_or(test->metric);
    verdicts.push_back(test->metric == "req_per_s"
                           ? judge_rate(claim, *row, *baseline)
                           : judge(claim, words, compare(*row, *baseline, test->metric)));
  }
  return verdicts;
}

Json judge_comparisons(const Json& manifest, const Json& params, const Json& comparisons,
                       const Json& table) {
  Json verdicts = Json::array();
  for (const Json& claim : manifest.at("claims")) {
    const auto test = test_at(claim, params);
    if (!test) continue;
    const auto is_unavailable = [&](const Json& row) {
      if (!row.contains("unavailable")) return false;
      const std::string name = row.at("name");
      return name == test->row || name == test->baseline;
    };
    const auto found = std::ranges::find(comparisons, *test, ClaimTest::of);
    if (found != comparisons.end()) {
      const Ratio ratio{found->at("ratio"), found->at("low"), found->at("high"),
                        found->at("pairs")};
      verdicts.push_back(judge(claim, describe_column(manifest, test->metric), ratio));
    } else if (std::ranges::none_of(table, is_unavailable)) {
      warn_not_judged(claim, fmt::format("this run does not compare {} with {} on {}", test->row,
                                         test->baseline, test->metric));
    }
  }
  return verdicts;
}

Json applicable(const Json& manifest, const Json& params, const Json& verdicts) {
  Json kept = Json::array();
  for (const Json& verdict : verdicts) {
    const std::string id = verdict.at("id");
    if (claim_applies(find_by(manifest.at("claims"), "id", id), params)) kept.push_back(verdict);
  }
  return kept;
}

Json verdict_on(const Json& manifest, std::string_view id, std::optional<bool> held,
                std::string_view evidence) {
  const char* decided = held.value_or(false) ? "held" : "did_not_hold";
  return {{"id", id},
          {"text", find_by(manifest.at("claims"), "id", id).at("text")},
          {"verdict", held ? decided : "too_close"},
          {"evidence", evidence}};
}

}  // namespace ringside

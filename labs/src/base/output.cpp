#include "base/output.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "base/error.hpp"

namespace ringside {
namespace {

std::function<void(std::string_view, const Json&)> on_line;

}  // namespace

void emit(std::string_view type, const Json& fields) {
  Json line{{"type", type}};
  line.update(fields);
  fmt::print("{}\n", line.dump(-1, ' ', false, Json::error_handler_t::replace));
  check(std::fflush(stdout), "write to standard output");
  if (on_line) on_line(type, fields);
}

void observe_output(std::function<void(std::string_view, const Json&)> observer) {
  on_line = std::move(observer);
}

void warn(std::string_view code, std::string_view message) {
  emit("warning", {{"code", code}, {"message", message}});
}

double rounded(double value) { return std::stod(fmt::format("{:.5g}", value)); }

}  // namespace ringside

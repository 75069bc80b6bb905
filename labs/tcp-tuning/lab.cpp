#include "experiments.hpp"
#include "measure/environment.hpp"
#include "measure/report.hpp"

namespace ringside::labs {

void tcp_tuning(const LabRun& run) {
  const std::map<std::string, Json (*)(const LabRun&)> experiments{
      {"nagle", nagle}, {"buffers", buffers}, {"churn", churn}, {"scope", scope}, {"leak", leak}};
  emit("environment", {{"values", describe_host()}});
  Json summary = experiments.at(run.params.at("experiment"))(run);
  summary["claims"] = applicable(run.manifest, run.params, summary["claims"]);
  emit("summary", summary);
}

}  // namespace ringside::labs

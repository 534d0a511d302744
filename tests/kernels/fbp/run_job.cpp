#include "tests/kernels/fbp/run_job.hpp"

#include "kernels/formats/mrc.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::fbp {
namespace {

MemoryFiles copy_of(const Files& files, const std::vector<std::string>& names) {
  MemoryFiles copy;
  for (const std::string& name : names) copy[name] = read_whole(*files.open(name));
  return copy;
}

}  // namespace

JobResult run_job(const Params& given, const Files& files, Device& device, Pool pool) {
  const Params params = complete_params(make_app("fbp")->describe(), given);
  const MemoryFiles inputs = copy_of(files, make_app("fbp")->check(params, files));
  const std::unique_ptr<App> runner = make_app("fbp");
  JobResult result;
  MemoryFiles made;
  Plan plan;
  for (int round = 1; plan.outputs.empty(); ++round) {
    MemoryFiles next;
    for (const Plan::Pack& pack : plan.packs) {
      runner->compute({params, pack.instructions, inputs, copy_of(made, pack.files), next, device});
    }
    made = std::move(next);
    plan = make_app("fbp")->plan({params, inputs, made, made, round, plan.state, pool});
    for (const auto& [name, value] : plan.figures) result.figures[name] = value;
    result.warnings.insert(result.warnings.end(), plan.warnings.begin(), plan.warnings.end());
    if (!plan.packs.empty()) result.packs.push_back(plan.packs.size());
  }
  MemoryFiles fetched;
  for (const Plan::Output& output : plan.outputs) {
    for (const std::string& part : output.parts) fetched[output.name] += read_whole(*made.open(part));
    result.outputs[output.name] = fetched[output.name];
  }
  result.volume = read_all(*open_mrc(fetched, "volume.mrc").stack);
  return result;
}

}  // namespace traygrid::fbp

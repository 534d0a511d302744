#include "tests/kernels/run_app.hpp"

#include <cstdlib>

#include "kernels/host/local_job.hpp"

namespace traygrid {

MemoryFiles AppResult::files() const {
  MemoryFiles files;
  for (const auto& [name, bytes] : outputs) files[name] = bytes;
  return files;
}

Library app_under_test(std::string_view name) {
  if (const char* plugin = std::getenv("TRAYGRID_TEST_PLUGIN")) {
    if (Library library = load_library(plugin); library.traits.app.name == name) return library;
  }
  return built_in_app(name);
}

AppResult run_app(const Library& library, const Params& given, const Files& files, Device& device,
                  const Pool& pool) {
  const Params params = complete_params(library.traits.app, given);
  std::vector<std::string> names = App(library).check(params, files);
  if (names.empty() && !library.is_built_in()) names = files.list("");  // It has no `check`.
  LocalJob job(library, params, files, names, pool);
  App runner(library);
  AppResult result;
  while (job.plan_round()) {
    result.packs.push_back(job.plan().packs.size());
    const auto start = std::chrono::steady_clock::now();
    job.compute_round([&](const Plan::Pack& pack, const std::string& /*title*/) {
      return job.compute(runner, device, pack);
    });
    result.in_packs += std::chrono::steady_clock::now() - start;
  }
  for (const auto& [name, parts] : job.outputs) {
    std::string& bytes = result.outputs[name];
    for (const Shelf::Opener& open : parts) bytes += read_whole(*open());
  }
  result.figures = job.figures;
  result.warnings = job.warnings;
  return result;
}

bool replicas_agree(std::string_view app, const std::string& name, const std::string& one,
                    const std::string& other) {
  MemoryFiles files;
  files["one"] = one;
  files["other"] = other;
  return files_agree(built_in_app(app), name, *files.open("one"), *files.open("other"));
}

}  // namespace traygrid

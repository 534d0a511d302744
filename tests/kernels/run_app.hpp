// Runs a job in memory as the grid would: each step sees only the files and the bytes that the grid would
// give it.
#pragma once

#include <chrono>

#include "kernels/host/app.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid {

struct AppResult {
  std::map<std::string, std::string> outputs;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
  std::vector<std::size_t> packs;            // Of each round.
  std::chrono::duration<double> in_packs{};  // The time that computing them took.

  MemoryFiles files() const;
};

// Its packs and links cost nothing, so that even a test's little work is spread over it.
inline Pool eager_pool(int workers, int cpus) { return {workers, cpus, 0, 1e18, 1e-12}; }

// Gives the built-in app, unless TRAYGRID_TEST_PLUGIN is the path of a plug-in of that name.
Library app_under_test(std::string_view name);

// Fills in the defaults, and checks the bounds.
inline Params params_for(std::string_view app, const Params& given) {
  return complete_params(app_under_test(app).traits.app, given);
}

AppResult run_app(const Library& library, const Params& given, const Files& files, Device& device,
                  const Pool& pool = {});
inline AppResult run_app(std::string_view app, const Params& given, const Files& files, Device& device,
                         const Pool& pool = {}) {
  return run_app(app_under_test(app), given, files, device, pool);
}

// Says whether replicas agree that made the file `name` with these bytes.
bool replicas_agree(std::string_view app, const std::string& name, const std::string& one,
                    const std::string& other);

inline bool warns(const AppResult& result, std::string_view words) {
  return std::ranges::any_of(result.warnings,
                             [&](const std::string& each) { return each.find(words) != each.npos; });
}

}  // namespace traygrid

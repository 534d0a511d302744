// Times all rounds of one job in one process, once. Its inputs are files, and what it makes stays in memory.
// Prints one JSON object.
#include "bench/timing.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid {
namespace {

Params params_of(const nlohmann::json& options) {
  Params params;
  for (const auto& [name, value] : options.items()) {
    params[name] = value.is_boolean()  ? Value(value.get<bool>())
                   : value.is_number() ? Value(value.get<double>())
                                       : Value(value.get<std::string>());
  }
  return params;
}

nlohmann::json measure(Device& device, const std::vector<std::string>& words) {
  const Params params = params_of(nlohmann::json::parse(words[1]));
  const Pool pool{.workers = 1, .cpus = device.threads(), .gpus = device.gpu() != nullptr ? 1 : 0};
  AppResult result;
  const std::clock_t start = std::clock();
  const double seconds =
      bench::wall_seconds([&] { result = run_app(words[0], params, LocalFiles(), device, pool); });
  const double on_processor = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return {{"job", seconds}, {"packs", result.in_packs.count()}, {"processor", on_processor}};
}

}  // namespace
}  // namespace traygrid

int main(int argc, char** argv) {
  return traygrid::bench::run({argv + 1, argv + argc}, 2, "bench-app BACKEND THREADS APP JSON-OPTIONS",
                              traygrid::measure);
}

#include "worker/hardware/detect.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/host.hpp"
#include "common/parallel.hpp"
#include "common/protocol/json.hpp"
#include "worker/hardware/machine.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::hardware {
namespace {

using namespace std::chrono_literals;

constexpr auto probe_patience = 30s;

runner::Probe unusable(Backend backend, std::string problem) {
  return {.paths = {{.backend = backend, .problem = std::move(problem)}}};
}

runner::Probe probe(Backend backend, int threads, const std::stop_token& stop) {
  Child child({.program = std::string(runner::app_program),
               .arguments = {"--probe", name_of(backend), std::to_string(threads)}});
  const std::stop_callback give_up(stop, [&] { child.release(); });
  const auto start = std::chrono::steady_clock::now();
  if (const auto line = child.read_line(probe_patience)) return from_json<runner::Probe>(*line);
  if (std::chrono::steady_clock::now() - start < probe_patience)
    return unusable(backend, "its probe " + child.finish());
  return unusable(backend, fmt::format("its probe did not answer within {} s", probe_patience.count()));
}

Error broken_runner(const runner::Probe& probe) {
  return unavailable("{} does not work here: {}", runner::app_program, probe.paths.front().problem);
}

}  // namespace

Findings detect_machine(std::optional<int> cpus) {
  const Machine machine = inspect_machine();
  return {{.os = os_name(),
           .processor = machine.processor,
           .cpus = cpus.value_or(machine.cpus),
           .memory_bytes = machine.memory_bytes}};
}

Findings detect_apps(std::optional<int> cpus, const std::stop_token& stop) {
  runner::Probe found = probe(Backend::serial, 0, stop);
  if (!found.paths.empty()) throw broken_runner(found);
  return {detect_machine(cpus).hardware, std::move(found.apps)};
}

Findings detect(std::optional<int> cpus, const std::vector<Backend>& backends, const std::stop_token& stop) {
  Findings findings = detect_machine(cpus);
  const int threads = std::min(findings.hardware.cpus, inspect_machine().cpus);

  std::vector<runner::Probe> probes(all_backends.size());
  const auto look_at = [&](std::size_t i) {
    const Backend backend = all_backends.at(i);
    const bool wanted = std::ranges::count(backends, backend) > 0;
    probes[i] = wanted ? probe(backend, threads, stop) : unusable(backend, "left out by --backends");
  };
  // The drivers are slow to start, so they start together. Our own paths are timed when the cores are free
  // again.
  constexpr auto first_cpu_path = static_cast<std::size_t>(Backend::openmp);
  for_each_parallel(first_cpu_path, first_cpu_path, look_at);
  for (std::size_t i = first_cpu_path; i < probes.size(); ++i) look_at(i);
  for (runner::Probe& found : probes) {
    std::ranges::move(found.paths, std::back_inserter(findings.hardware.paths));
    if (found.apps.empty()) continue;
    findings.apps = std::move(found.apps);
    findings.hardware.vector_instructions = found.vector_instructions;
  }
  if (findings.apps.empty() && !stop.stop_requested())
    throw broken_runner(probes[static_cast<int>(backends.front())]);
  rank_devices(findings.hardware);
  return findings;
}

Hardware detect_gpus_again(Hardware hardware, const std::vector<Backend>& backends,
                           const std::stop_token& stop) {
  for (const Backend backend : {Backend::cuda, Backend::opencl}) {
    if (std::ranges::count(backends, backend) == 0) continue;
    std::erase_if(hardware.paths, [&](const ComputePath& path) { return path.backend == backend; });
    std::ranges::move(probe(backend, 1, stop).paths, std::back_inserter(hardware.paths));
  }
  hardware.gpus.clear();
  rank_devices(hardware);
  return hardware;
}

// Cards go by their best measured speed. Within one device the order of the back ends decides, not a timing
// that noise could turn: CUDA before OpenCL on a card, and our own CPU code before OpenCL on a processor.
void rank_devices(Hardware& hardware) {
  std::map<std::string, double> speeds;
  for (const ComputePath& path : hardware.paths) {
    if (path.gpu && path.usable()) speeds[path.identity] = std::max(speeds[path.identity], path.gflops);
  }
  std::ranges::stable_sort(hardware.paths, {}, [&](const ComputePath& path) {
    const bool card = path.gpu && path.usable();
    return std::tuple(!path.usable(), !card, card ? -speeds.at(path.identity) : 0,
                      path.backend == Backend::opencl, path.backend);
  });
  for (const ComputePath& path : hardware.paths) {
    if (!path.gpu || !path.usable() || speeds.erase(path.identity) == 0) continue;
    hardware.gpus.push_back({path.device, path.identity, path.memory_bytes});
    if (path.backend != Backend::cuda) hardware.gpus.back().maker = path.maker;
  }
}

}  // namespace traygrid::hardware

#include "cli/pilot/allocation.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/os/host.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli::pilot {
namespace {

using Options = std::map<std::string, std::string>;

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr int max_count = 4096;

constexpr std::array<std::pair<const char*, const char*>, 4> unfit_options{{
    {"array", "--max-pilots says how many there are"},
    {"wait", "the pilots are watched while they run"},
    {"wrap", "the job's script starts the worker"},
    {"clusters", "set SLURM_CLUSTERS instead, which squeue and scancel obey too"},
}};

std::optional<int> count_in(std::string_view text) {
  const auto number = parse_integer(text);
  return number && *number > 0 ? std::optional<int>(std::min<std::int64_t>(*number, max_count))
                               : std::nullopt;
}

// From lines such as "sbatch: cpus-per-task       : 4".
Options options_in(const std::string& report) {
  constexpr std::string_view prefix = "sbatch: ";
  Options options;
  for (const std::string_view line : split_list(report, '\n')) {
    const auto colon = line.find(": ", prefix.size());
    if (!line.starts_with(prefix) || colon == std::string_view::npos) continue;
    options.emplace(trim(line.substr(prefix.size(), colon - prefix.size())), trim(line.substr(colon + 1)));
  }
  return options;
}

// From "Job 7 to start at ... using 4 processors on nodes ...".
std::optional<int> processors_in(std::string_view report) {
  const auto end = report.find(" processors on nodes ");
  if (end == std::string_view::npos) return std::nullopt;
  return count_in(report.substr(0, end).substr(report.rfind(' ', end - 1) + 1));
}

// In a list such as "gpu:a100:2,gpu,disk:5" or, where `all` are GPUs, "a100:2,1".
int gpus_in(const std::string& list, bool all) {
  int gpus = 0;
  for (const std::string& item : split_list(list, ',')) {
    const std::vector<std::string> words = split_list(replace_all(item, "/", ":"), ':');
    if (!words.empty() && (all || std::ranges::count(words, "gpu") > 0))
      gpus += count_in(words.back()).value_or(1);
  }
  return gpus;
}

// Slurm counts in mebibytes unless a unit is given, and takes 0 for all of the node's memory.
std::optional<std::uint64_t> memory_in(const std::string& text, std::optional<int> times) {
  if (text.empty() || text.starts_with('0') || !times) return std::nullopt;
  const auto mebibytes = parse_integer(text);
  return (mebibytes ? *mebibytes * mebibyte : parse_size(text)) * *times;
}

std::optional<std::uint64_t> memory_of(const Allocation& allocation, const std::string& per_node,
                                       const std::string& per_cpu, const std::string& per_gpu) {
  if (!per_node.empty()) return memory_in(per_node, 1);
  if (!per_gpu.empty() && allocation.gpus > 0) return memory_in(per_gpu, allocation.gpus);
  return memory_in(per_cpu, allocation.cpus);
}

void refuse_unfit(const Options& options) {
  for (const auto& [name, way_out] : unfit_options) {
    const auto option = options.find(name);
    if (option == options.end()) continue;
    if (option->first == "clusters" && option->second == environment_variable("SLURM_CLUSTERS")) {
      if (option->second == "all" || option->second.find(',') != std::string::npos)
        throw bad_input("SLURM_CLUSTERS must name one cluster, not {}: start 'traygrid pilot' once for each",
                        option->second);
      continue;
    }
    throw bad_input("pilots cannot have sbatch's --{}: {}", name, way_out);
  }
  if (const auto nodes = options.find("nodes");
      nodes != options.end() && nodes->second != "1" && nodes->second != "1-1")
    throw bad_input("a pilot has one node, not --nodes {}: --max-pilots says how many there are",
                    nodes->second);
}

}  // namespace

std::optional<std::chrono::milliseconds> parse_slurm_time(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr std::array<std::chrono::milliseconds, 4> units{1s, 1min, 1h, 24h};
  const std::vector<std::string> fields = split_list(replace_all(trim(text), "-", ":"), ':');
  if (fields.size() < 2 || fields.size() > units.size()) return std::nullopt;
  std::chrono::milliseconds time{};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto number = parse_integer(fields[fields.size() - 1 - i]);
    if (!number) return std::nullopt;
    time += *number * units.at(i);
  }
  return time;
}

Allocation foreseen_allocation(const std::string& report) {
  Options options = options_in(report);
  refuse_unfit(options);
  const int tasks = count_in(options["ntasks"]).value_or(1);
  Allocation allocation{
      .cpus = processors_in(report),
      .gpus = std::max({gpus_in(options["gres"], false), gpus_in(options["gpus"], true),
                        gpus_in(options["gpus-per-node"], true), gpus_in(options["gpus-per-socket"], true),
                        gpus_in(options["gpus-per-task"], true) * tasks}),
      .wall_time = parse_slurm_time(options["time"])};
  allocation.memory_bytes =
      memory_of(allocation, options["mem"], options["mem-per-cpu"], options["mem-per-gpu"]);
  return allocation;
}

Allocation own_allocation() {
  const auto variable = [](const char* name) { return environment_variable(name).value_or(""); };
  Allocation allocation{.cpus = count_in(variable("SLURM_CPUS_ON_NODE")),
                        .gpus = static_cast<int>(split_list(variable("SLURM_JOB_GPUS"), ',').size())};
  allocation.memory_bytes = memory_of(allocation, variable("SLURM_MEM_PER_NODE"),
                                      variable("SLURM_MEM_PER_CPU"), variable("SLURM_MEM_PER_GPU"));
  return allocation;
}

}  // namespace traygrid::cli::pilot

#include "worker/runner/command/pack_environment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/os/host.hpp"
#include "worker/runner/core/software.hpp"

namespace traygrid::runner {
namespace {

// A slice of a card, which the worker can only have been given by name, goes by "MIG-" and its UUID.
std::string name_for_cuda(const std::string& identity) {
  const std::string slice = replace_all(identity, "GPU-", "MIG-");
  const bool is_slice =
      environment_variable("CUDA_VISIBLE_DEVICES").value_or("").find(slice) != std::string::npos;
  return is_slice ? slice : identity;
}

void name_gpus(const Seat& seat, Environment& environment) {
  environment["TRAYGRID_GPUS"] = fmt::format("{}", fmt::join(seat.gpus, ","));
  environment["TRAYGRID_GPU_MAKER"] = seat.gpu_maker;
  if (seat.gpu_maker != "nvidia") return;
  std::vector<std::string> names;
  std::ranges::transform(seat.gpus, std::back_inserter(names), name_for_cuda);
  environment["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(names, ","));
}

}  // namespace

Environment environment_for(const Setup& setup, const Row& row, const PackFolders& folders) {
  Environment environment = plain_environment(folders.home(), folders.temporary());
  environment.insert({{"OMP_NUM_THREADS", std::to_string(setup.seat.threads)},
                      {"TRAYGRID_JOB", std::to_string(setup.job.id.value)},
                      {"TRAYGRID_INDEX", std::to_string(row.index)}});
  if (!setup.seat.gpus.empty()) name_gpus(setup.seat, environment);
  for (std::size_t i = 0; i < row.columns.size(); ++i) {
    std::string name = "TRAYGRID_COLUMN_" + row.columns[i];
    if (name.find('=') == std::string::npos) environment[name] = row.values[i];
    // A shell drops variables whose names it cannot spell, so "step size" is also there as step_size.
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    environment.try_emplace(name, row.values[i]);
  }
  for (const auto& [name, value] : setup.job.env) environment[name] = fill_placeholders(value, row);
  if (!setup.seat.gpus.empty()) add_gpu_driver(environment);
  if (!setup.software_folder.empty()) add_software(setup.software_folder, environment);
  return environment;
}

}  // namespace traygrid::runner

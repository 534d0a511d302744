#include "worker/runner/command/input_names.hpp"

#include "common/os/disk.hpp"
#include "common/protocol/program.hpp"
#include "common/protocol/shares.hpp"

namespace traygrid::runner {

InputPaths input_paths_of(const JobSpec& job, const Row& row, const std::filesystem::path& folder) {
  InputPaths paths([folder](const std::string& name) {
    std::error_code absent;
    const auto status = std::filesystem::status(folder / name, absent);
    if (!exists(status)) return InputPaths::Entry::absent;
    return is_regular_file(status) && is_executable(folder / name) ? InputPaths::Entry::program
                                                                   : InputPaths::Entry::plain;
  });
  const Command command = std::get<Command>(program_of(job));
  for (const std::string& pattern : command.input_paths) {
    // A path on a share holds here too, and the command may mean to write beside it.
    const std::string path = fill_placeholders(pattern, row);
    if (!covers(job.needs.shares, {path})) paths.add(path);
  }
  return paths;
}

}  // namespace traygrid::runner

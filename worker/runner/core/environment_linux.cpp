#include <sstream>

#include "common/os/host.hpp"
#include "worker/runner/core/environment.hpp"

namespace traygrid::runner {

const char path_separator = ':';

bool VariableOrder::operator()(const std::string& one, const std::string& other) const { return one < other; }

Environment plain_environment(const std::filesystem::path& home, const std::filesystem::path& temporary) {
  return {{"PATH", environment_variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin")},
          {"LANG", "C.UTF-8"},
          {"HOME", home.string()},
          {"TMPDIR", temporary.string()},
          {"CUDA_VISIBLE_DEVICES", ""}};
}

void add_gpu_driver(Environment& environment) {
  std::istringstream folders(environment_variable("LD_LIBRARY_PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, path_separator);) {
    std::error_code absent;
    if (!folder.starts_with('/') || !std::filesystem::exists(folder + "/libcuda.so.1", absent)) continue;
    std::string& list = environment["LD_LIBRARY_PATH"];
    list += list.empty() ? folder : path_separator + folder;
    return;
  }
}

}  // namespace traygrid::runner

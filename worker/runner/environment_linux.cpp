#include "common/os/host.hpp"
#include "worker/runner/environment.hpp"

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

}  // namespace traygrid::runner

#include "common/base/text.hpp"
#include "common/os/host.hpp"
#include "worker/runner/core/environment.hpp"

namespace traygrid::runner {

const char path_separator = ';';

bool VariableOrder::operator()(const std::string& one, const std::string& other) const {
  return lower_case(one) < lower_case(other);
}

// Here an empty CUDA_VISIBLE_DEVICES counts as none at all, and would show every card.
Environment plain_environment(const std::filesystem::path& home, const std::filesystem::path& temporary) {
  Environment environment{{"PATH", ""}, {"PATHEXT", ".COM;.EXE;.BAT;.CMD"}, {"CUDA_VISIBLE_DEVICES", "-1"}};
  for (const char* name : {"PATH", "SystemRoot", "SystemDrive", "windir", "ComSpec", "ProgramFiles",
                           "ProgramFiles(x86)", "ProgramW6432", "CommonProgramFiles", "ProgramData",
                           "ALLUSERSPROFILE", "PUBLIC", "OS", "COMPUTERNAME", "USERNAME",
                           "NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE", "PROCESSOR_IDENTIFIER"}) {
    if (const auto value = environment_variable(name)) environment[name] = *value;
  }
  for (const char* name : {"USERPROFILE", "HOME", "APPDATA", "LOCALAPPDATA"})
    environment[name] = home.string();
  for (const char* name : {"TEMP", "TMP", "TMPDIR"}) environment[name] = temporary.string();
  return environment;
}

// It is always among the system's libraries.
void add_gpu_driver(Environment& /*environment*/) {}

}  // namespace traygrid::runner

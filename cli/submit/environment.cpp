#include "cli/submit/environment.hpp"

#include "cli/terminal/output.hpp"
#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/child.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"

namespace traygrid::embedded {
std::string_view environments_zip();
}

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Words = std::vector<std::string>;

const bool on_windows = os_name() == "windows";

// The ZIP file stands in for the package. A Python that is too old answers nothing.
constexpr const char* python_start =
    "import sys; sys.version_info < (3, 9) and sys.exit(); sys.path[:] = filter(None, sys.path); "
    "package = sys.modules['traygrid'] = type(sys)('traygrid'); package.__path__ = [sys.argv[1]]; "
    "from traygrid._environments.command import main; main(*sys.argv[2:])";

std::optional<fs::path> program_in(const fs::path& folder, const std::string& name) {
  const fs::path path = folder / (on_windows ? name + ".exe" : name);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || !is_executable(path)) return std::nullopt;
  return fs::absolute(path);
}

std::optional<fs::path> program_on_path(const std::string& name) {
  for (const auto& folder : split_list(environment_variable("PATH").value_or(""), on_windows ? ';' : ':')) {
    if (auto program = folder.empty() ? std::nullopt : program_in(folder, name)) return program;
  }
  return std::nullopt;
}

// That of the virtual or conda environment which the command was installed into.
std::optional<fs::path> own_python() {
  std::error_code ignored;
  for (fs::path folder = program_folder(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "conda-meta", ignored))
      return program_in(on_windows ? folder : folder / "bin", "python");
    if (fs::exists(folder / "pyvenv.cfg", ignored))
      return program_in(folder / (on_windows ? "Scripts" : "bin"), "python");
  }
  return std::nullopt;
}

Words lines_from(const fs::path& program, Words arguments, const std::stop_token& stop) {
  Child child({.program = program.string(), .arguments = std::move(arguments)});
  for (Words lines;;) {
    while (!child.await_output(100ms)) {
      if (stop.stop_requested()) throw unavailable("interrupted");
    }
    const std::optional<std::string> line = child.read_line();
    if (!line) return lines;
    lines.push_back(*line);
  }
}

fs::path save_python_code() {
  const fs::path cache = fs::absolute(cache_folder() / "environments");
  const std::string_view code = embedded::environments_zip();
  fs::path path = cache / fmt::format("command-{}.zip", sha256(code).substr(0, 16));
  fs::create_directories(cache);
  if (!fs::exists(path)) save_private_file(path, code);
  return path;
}

// The first line is "made", with the archive's path below it, or else the kind of error, with its message.
fs::path archive_in(const Words& answer) {
  if (answer.front() == "made") return answer.back();
  for (std::size_t line = 1; line + 1 < answer.size(); ++line) say_line(answer[line]);
  throw Error(answer.front() == "BadInput" ? Error::Kind::bad_input : Error::Kind::unavailable,
              answer.back());
}

}  // namespace

fs::path make_environment(const JobOptions& options, const std::string& os, const std::stop_token& stop) {
  for (const auto& file : {options.requirements, options.conda}) {
    if (file && file->empty()) throw bad_input("--requirements and --conda each take the name of a file");
  }
  const Words order{"-c",
                    python_start,
                    save_python_code().string(),
                    os,
                    options.requirements.value_or(""),
                    options.conda.value_or("")};
  for (const auto& python :
       {own_python(), program_on_path("python3"), program_on_path("python"), program_on_path("py")}) {
    if (!python) continue;
    if (const Words answer = lines_from(*python, order, stop); answer.size() >= 2) return archive_in(answer);
  }
  throw bad_input(
      "--requirements and --conda need Python 3.9 or later, with pip, on this machine: install it, as with "
      "'{}'",
      on_windows ? "winget install Python.Python.3.12" : "sudo apt install python3-pip");
}

}  // namespace traygrid::cli

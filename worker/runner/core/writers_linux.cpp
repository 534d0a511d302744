#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iomanip>

#include "worker/runner/core/process.hpp"
#include "worker/sandbox/usage_linux.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// The number after `name` in a file of /proc; 0 if the file has gone.
std::uint64_t number_in(const fs::path& file, std::string_view name, int base) {
  std::ifstream fields(file);
  for (std::string word; fields >> word && word != name;) {
  }
  std::uint64_t number = 0;
  fields >> std::setbase(base) >> number;
  return number;
}

bool outlives_request_to_end(const fs::path& process) {
  const auto signals = [&](std::string_view name) { return number_in(process / "status", name, 16); };
  return ((signals("SigCgt:") | signals("SigIgn:") | signals("SigBlk:")) >> (SIGTERM - 1) & 1) != 0;
}

std::map<fs::path, Writers> all_files_being_written() {
  std::map<fs::path, Writers> files;
  for (const int pid : sandbox::process_tree(::getpid())) {
    const fs::path process = fs::path("/proc") / std::to_string(pid);
    std::error_code gone;
    for (fs::directory_iterator link(process / "fd", gone), end; link != end; link.increment(gone)) {
      const std::uint64_t flags = number_in(process / "fdinfo" / link->path().filename(), "flags:", 8);
      if ((flags & O_ACCMODE) == O_RDONLY) continue;
      Writers& writers = files[fs::read_symlink(*link, gone)];
      writers.only_append &= (flags & O_APPEND) != 0;
      writers.outlive_request_to_end &= outlives_request_to_end(process);
    }
  }
  return files;
}

}  // namespace

std::map<std::string, Writers> files_being_written(const fs::path& folder,
                                                   const std::set<std::string>& names) {
  const std::map<fs::path, Writers> all = all_files_being_written();
  std::map<std::string, Writers> files;
  for (const std::string& name : names) {
    std::error_code gone;
    const auto open = all.find(fs::canonical(folder / name, gone));
    if (!gone && open != all.end()) files[name] = open->second;
  }
  return files;
}

}  // namespace traygrid::runner

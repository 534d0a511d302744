#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "worker/hardware/proc_linux.hpp"
#include "worker/runner/core/process.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

bool outlives_request_to_end(const fs::path& process) {
  auto signals = proc::numbers_in(process / "status", 16);
  return ((signals["SigCgt"] | signals["SigIgn"] | signals["SigBlk"]) >> (SIGTERM - 1) & 1) != 0;
}

std::map<fs::path, Writers> all_files_being_written() {
  std::map<fs::path, Writers> files;
  for (const int pid : proc::process_tree(::getpid())) {
    const fs::path process = proc::folder_of(pid);
    std::error_code gone;
    for (const fs::path& link : proc::entries_of(process / "fd")) {
      const std::uint64_t flags = proc::numbers_in(process / "fdinfo" / link.filename(), 8)["flags"];
      if ((flags & O_ACCMODE) == O_RDONLY) continue;
      Writers& writers = files[fs::read_symlink(link, gone)];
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

// Lets ordinary programs make named pipes in an AppContainer.
//
// A container may make pipes only in a folder of its own, which programs must ask for with
// \\.\pipe\LOCAL\NAME. Python's multiprocessing, Ninja and most others do not. But \\.\pipe is a link that is
// first looked for in the process's device map, where its drive letters are. So each process gets a map in
// which that link leads to the container's folder. All other names are still found in the machine's map.
//
// A process does not inherit its map, so it is given one when its job tells of it, while it is still loading.
// No promise rests on that: a process without the map is refused its pipe.
#pragma once

#include <thread>

#include "worker/sandbox/job_windows.hpp"

namespace traygrid::sandbox {

class PipeNames {
 public:
  // The job must be empty, and outlive this. Throws if the system refuses.
  PipeNames(const Job& job, const std::string& container_identity);
  PipeNames(const PipeNames&) = delete;
  ~PipeNames();

 private:
  void serve_new_processes(const Job& job) const;

  Handle news_{::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1)};
  Handle map_;
  Handle link_;
  std::jthread thread_;
};

}  // namespace traygrid::sandbox

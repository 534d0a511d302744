// Computes a function's packs, each a batch of calls, with one process that stays from pack to pack.
//
// The process finds a pack's files in its working folder, takes its turn, and leaves one file of results.
#pragma once

#include "worker/runner/command/pack_folders.hpp"
#include "worker/runner/core/freezer.hpp"
#include "worker/runner/core/process.hpp"

namespace traygrid::runner {

class Interpreter {
 public:
  Interpreter(const Setup& setup, PackFolders& folders);

  // After a result that is not `done`, the process may be anywhere in its work, so the runner must end.
  Result compute(const Task& task);

 private:
  void lay_out_first(const Task& task);
  void exchange_files(const std::vector<File>& files);
  Result result_of(const Ending& ending);

  const Setup& setup_;
  PackFolders& folders_;
  Process process_;
  std::optional<Streams> streams_;  // Each pack has new ones, in the place where `run_` writes.
  std::optional<Run> run_;
  std::map<std::string, std::string> pack_files_;  // Those in the folder, each described under its name.
  // Between packs nobody watches the process, so no thread that a call has left behind may go on.
  std::optional<Stillness> stillness_;
};

}  // namespace traygrid::runner

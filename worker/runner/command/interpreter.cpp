#include "worker/runner/command/interpreter.hpp"

#include "common/protocol/json.hpp"
#include "common/protocol/program.hpp"
#include "kernels/host/local_files.hpp"
#include "worker/runner/command/attendant.hpp"
#include "worker/runner/command/layout.hpp"
#include "worker/runner/command/pack_environment.hpp"
#include "worker/runner/core/grid_files.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr const char* results_path = ".traygrid/results";
constexpr const char* results_name = "results";

Process process_for(const Setup& setup, const PackFolders& folders) {
  const auto argv = std::get<Function>(program_of(setup.job)).argv;
  Environment environment = environment_for(setup, {}, folders);
  environment.erase("TRAYGRID_INDEX");
  return {{argv.begin(), argv.end()}, std::move(environment), folders.work(), setup.job.timeout, true};
}

std::map<std::string, std::string> descriptions_of(const std::vector<File>& files) {
  std::map<std::string, std::string> descriptions;
  for (const File& file : files) descriptions[file.name] = to_json(file);
  return descriptions;
}

}  // namespace

Interpreter::Interpreter(const Setup& setup, PackFolders& folders)
    : setup_(setup), folders_(folders), process_(process_for(setup, folders)) {}

Result Interpreter::compute(const Task& task) {
  if (run_ && !run_->awaits_turn()) run_.reset();  // It was killed while it rested.
  stillness_.reset();
  streams_.emplace(Spool(fs::path(setup_.scratch_folder) / "stdout"));
  with_room(least_wait_for_room, [&] { run_ ? exchange_files(task.lease.data.files) : lay_out_first(task); });
  const auto ending = attend(setup_, task.lease.attempt, process_, {}, *streams_, run_).ending;
  stillness_.emplace();
  return ending ? result_of(*ending) : Result{.outcome = Outcome::returned};
}

void Interpreter::lay_out_first(const Task& task) {
  folders_.prepare();
  empty_folder(folders_.work());
  lay_out(folders_.work(), setup_, task);
  pack_files_ = descriptions_of(task.lease.data.files);
}

// What the last pack had too stays as it is, so an argument that many calls share is copied once. Windows
// cannot remove a file that is still mapped.
void Interpreter::exchange_files(const std::vector<File>& files) {
  const auto wanted = descriptions_of(files);
  std::erase_if(pack_files_, [&](const auto& file) {
    if (wanted.contains(file.first)) return false;
    std::error_code in_use;
    fs::remove(folders_.work() / file.first, in_use);
    return !in_use;
  });
  for (const File& file : files) {
    if (pack_files_[file.name] == wanted.at(file.name)) continue;
    fs::remove(folders_.work() / file.name);
    place(file, folders_.work(), setup_);
    pack_files_[file.name] = wanted.at(file.name);
  }
}

Result Interpreter::result_of(const Ending& ending) {
  run_->take_in_rest();
  ResultWriter writer(setup_.result_folder());
  Result result{.outcome = Outcome::done};
  if (ending.failure.empty() && !ending.exit_code) {
    append_all(*open_local_file(folders_.work() / results_path), results_name, writer);
    result.products = {.stdout_parts = streams_->output.move_to(writer),
                       .files = {writer.finish(results_name)}};
  } else if (is_disk_full(setup_.scratch_folder)) {
    throw unavailable("{}", lack_of_room);
  } else {
    result = {.outcome = Outcome::failed,
              .error = ending.failure.empty() ? "ended within a call" : ending.failure,
              .exit_code = ending.exit_code,
              .last_line = streams_->errors.last_line()};
  }
  result.products.stderr_parts = writer.store(streams_->errors.text());
  return result;
}

}  // namespace traygrid::runner

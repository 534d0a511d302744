#include "worker/runner/command/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/protocol/program.hpp"
#include "common/text/placeholders.hpp"
#include "worker/runner/command/attendant.hpp"
#include "worker/runner/command/collect.hpp"
#include "worker/runner/command/input_names.hpp"
#include "worker/runner/command/layout.hpp"
#include "worker/runner/command/pack_environment.hpp"
#include "worker/runner/command/saved_streams.hpp"
#include "worker/runner/core/grid_files.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/runner/core/serve.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

Command command_of(const Setup& setup) { return std::get<Command>(program_of(setup.job)); }

// A value that fills a placeholder matches only itself.
std::string filled_pattern(const std::string& pattern, const Row& row) {
  std::vector<std::string> literals;
  std::ranges::transform(row.values, std::back_inserter(literals), literal_pattern);
  return fill_placeholders(pattern, {row.index, row.columns, literals});
}

// A pattern of --collect that matches nothing fails the pack.
std::set<std::string> names_to_collect(const Command& command, const Row& row, const fs::path& folder,
                                       Ending& ending, Capture& errors) {
  Matches matches;
  for (const std::string& pattern : command.collect) {
    if (!find_matches(folder, filled_pattern(pattern, row), matches) && ending.failure.empty())
      ending.failure = fmt::format("no file matches --collect '{}'", fill_placeholders(pattern, row));
  }
  for (const std::string& pattern : command.collect_optional)
    find_matches(folder, filled_pattern(pattern, row), matches);
  for (const std::string& name : matches.skipped)
    errors.append(
        fmt::format("traygrid: {} was not collected: it is no file within the working folder\n", name));
  if (matches.has_skipped_more) errors.append("traygrid: nor were others of that kind\n");
  return std::move(matches.names);
}

// On a full disk a failure says nothing of the pack, and a program that succeeded may not have noticed that
// its files were cut short.
void distrust_if_disk_is_full(const Setup& setup, const Ending& ending) {
  if (ending.failure == lack_of_room) throw unavailable("{}", lack_of_room);
  const bool collects = !command_of(setup).collect.empty() || !command_of(setup).collect_optional.empty();
  if ((ending.failure.empty() && !collects) || !is_disk_full(setup.scratch_folder)) return;
  pause(least_wait_for_room, {});
  throw unavailable("{}", lack_of_room);
}

Result result_of(Ending ending, Streams& streams, const Setup& setup, const Row& row, const fs::path& folder,
                 ResultWriter& writer) {
  const std::string last_line = ending.failure.empty() ? "" : streams.last_line();
  Products products{.stdout_parts = streams.output.move_to(writer)};
  try {
    if (!ending.was_halted)
      products.files = collect_files(
          folder, names_to_collect(command_of(setup), row, folder, ending, streams.errors), writer);
  } catch (const std::runtime_error& error) {
    if (error.what() == lack_of_room) throw;
    if (ending.failure.empty()) ending.failure = fmt::format("cannot collect the results: {}", error.what());
  }
  products.stderr_parts = writer.store(streams.errors.text());
  Result result{.outcome = ending.failure.empty() ? Outcome::done : Outcome::failed,
                .error = ending.failure,
                .exit_code = ending.exit_code,
                .products = std::move(products),
                .last_line = last_line};
  if (ending.usage) {
    result.peak_memory_bytes = ending.usage->peak_memory_bytes;
    result.cpu_time = ending.usage->cpu_time;
  }
  if (streams.output.has_overflowed()) {
    result.outcome = Outcome::refused;  // Each further try would store another gigabyte.
    result.error = too_much_stdout;
  }
  return result;
}

// It needs no room on the disk.
std::vector<Part> inline_end_of(const Capture& stream) {
  constexpr std::size_t most_bytes = 4 << 10;
  const std::string end = stream.end(most_bytes);
  return end.empty() ? std::vector<Part>() : std::vector{inline_part(end)};
}

Result run_with(Streams& streams, const Setup& setup, const Task& task, PackFolders& folders) {
  const JobBrief& job = setup.job;
  ResultWriter writer(setup.result_folder());
  bool is_first_try = true;
  with_room(least_wait_for_room, [&] {
    if (!std::exchange(is_first_try, false)) empty_folder(folders.work());
    folders.prepare();
    lay_out(folders.work(), setup, task);
  });
  restore_streams(task.lease.checkpoint, setup, streams);

  std::vector<std::string> values = task.lease.data.values;
  const Row row{task.lease.index, job.columns, values};
  const InputPaths inputs = input_paths_of(job, row, folders.work());
  for (std::string& value : values) value = inputs.renamed_value(value);
  const Command command = command_of(setup);
  std::vector<std::string> argv(command.argv.begin(), command.argv.end());
  for (std::string& argument : argv) argument = inputs.renamed_words(fill_placeholders(argument, row));
  Environment environment = environment_for(setup, row, folders);
  for (const auto& [name, value] : command.env) environment[name] = inputs.renamed_words(environment[name]);
  std::vector<std::string> checkpoint = command.checkpoint;
  for (std::string& pattern : checkpoint) pattern = filled_pattern(pattern, row);
  std::optional<Run> run;
  auto [ending, saved] =
      attend(setup, task.lease.attempt, {argv, std::move(environment), folders.work(), job.timeout},
             checkpoint, streams, run);
  if (!ending) return {.outcome = Outcome::returned, .products = {.files = std::move(saved)}};

  distrust_if_disk_is_full(setup, *ending);
  if (!job.needs.shares.empty()) for_each_input(setup, task, require_unchanged);
  return result_of(std::move(*ending), streams, setup, row, folders.work(), writer);
}

}  // namespace

// Whatever goes wrong around the program, the end of what it printed comes back.
Result run_command(const Setup& setup, const Task& task, PackFolders& folders) {
  Streams streams{Spool(fs::path(setup.scratch_folder) / "stdout"), {}};
  try {
    return run_with(streams, setup, task, folders);
  } catch (const std::exception& exception) {
    Result result = failure_from(exception);
    result.products = {inline_end_of(streams.output.recent()), inline_end_of(streams.errors)};
    return result;
  }
}

}  // namespace traygrid::runner

#include "worker/runner/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/host.hpp"
#include "common/os/storable.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/placeholders.hpp"
#include "worker/runner/attendant.hpp"
#include "worker/runner/collect.hpp"
#include "worker/runner/grid_files.hpp"
#include "worker/runner/process.hpp"
#include "worker/runner/result_writer.hpp"
#include "worker/runner/room.hpp"
#include "worker/runner/software.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// Where a pack runs. The folders are emptied and used again, which is quicker than making them anew.
class Folders {
 public:
  explicit Folders(const fs::path& scratch)
      : work(scratch / "work"), home(scratch / "home"), temporary(scratch / "tmp") {}
  Folders(const Folders&) = delete;

  // Other packs may need the room. Whatever fails here fails again for this runner's next pack.
  ~Folders() {
    try {
      if (fs::exists(work)) empty_folder(work);
    } catch (const fs::filesystem_error& error) {
      log::warn("cannot clear a pack's files away: {}", error.what());
    }
  }

  void clean() const {
    for (const fs::path& folder : {work, home, temporary}) empty_folder(folder);
  }

  const fs::path work;
  const fs::path home;
  const fs::path temporary;
};

class Copy final : public Outputs {
 public:
  explicit Copy(const fs::path& path) : file_(path, DiskFile::Mode::create) {}

  void append(const std::string& /*name*/, std::span<const std::byte> bytes) override {
    file_.write_at(std::exchange(size_, size_ + bytes.size()),
                   {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

 private:
  DiskFile file_;
  std::uint64_t size_ = 0;
};

// A copy, so that a program which changes its input harms neither the cache nor the original, unless the job
// has asked for the file to be read in place and the system has links.
void place(const File& input, const fs::path& folder, const Setup& setup) {
  const fs::path path = folder / input.name;
  fs::create_directories(path.parent_path());
  if (input.is_folder()) return;
  const std::unique_ptr<Source> source = open_grid_file(input, setup);
  if (covers(setup.job.needs.shares, {input.path})) {
    std::error_code no_links;
    fs::create_symlink(input.path, path, no_links);
    if (!no_links) return;
  }
  Copy copy(path);
  append_all(*source, input.name, copy);
  if (input.executable) make_executable(path);
}

// Ordinals count among the cards that the worker itself may see.
std::string visible_gpus(const std::vector<int>& ordinals) {
  std::vector<std::string> ours;
  std::istringstream list(environment_variable("CUDA_VISIBLE_DEVICES").value_or(""));
  for (std::string card; std::getline(list, card, ',');) ours.push_back(card);
  std::vector<std::string> cards;
  std::ranges::transform(ordinals, std::back_inserter(cards), [&](int ordinal) {
    return ours.empty() ? std::to_string(ordinal) : ours.at(ordinal);
  });
  return fmt::format("{}", fmt::join(cards, ","));
}

Environment environment_for(const Setup& setup, const Row& row, const Folders& folders) {
  Environment environment = plain_environment(folders.home, folders.temporary);
  environment.insert({{"OMP_NUM_THREADS", std::to_string(setup.seat.threads)},
                      {"TRAYGRID_JOB", std::to_string(setup.job.id.value)},
                      {"TRAYGRID_INDEX", std::to_string(row.index)}});
  if (!setup.seat.cuda_ordinals.empty())
    environment["CUDA_VISIBLE_DEVICES"] = visible_gpus(setup.seat.cuda_ordinals);
  for (std::size_t i = 0; i < row.columns.size(); ++i) {
    std::string name = "TRAYGRID_COLUMN_" + row.columns[i];
    if (name.find('=') == std::string::npos) environment[name] = row.values[i];
    // A shell drops variables whose names it cannot spell, so "step size" is also there as step_size.
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    environment.try_emplace(name, row.values[i]);
  }
  for (const auto& [name, value] : setup.job.env) environment[name] = fill_placeholders(value, row);
  if (!setup.software_folder.empty()) add_software(setup.software_folder, environment);
  return environment;
}

// A value that fills a placeholder matches only itself.
std::string filled_pattern(const std::string& pattern, const Row& row) {
  std::vector<std::string> literals;
  std::ranges::transform(row.values, std::back_inserter(literals), literal_pattern);
  return fill_placeholders(pattern, {row.index, row.columns, literals});
}

// The names of the files to bring back. A pattern that matches nothing fails the pack.
std::set<std::string> names_to_collect(const JobBrief& job, const Row& row, const fs::path& folder,
                                       Ending& ending) {
  std::set<std::string> names;
  for (const std::string& pattern : job.collect) {
    Matches matches = find_matches(folder, filled_pattern(pattern, row));
    for (const std::string& name : matches.skipped) {
      ending.errors.append(
          fmt::format("traygrid: {} was not collected: it is no file within the working folder\n", name));
    }
    if (matches.files.empty() && ending.failure.empty()) {
      ending.failure = fmt::format("no file matches --collect '{}'", fill_placeholders(pattern, row));
    }
    names.merge(matches.files);
  }
  return names;
}

void for_each_input(const Setup& setup, const Task& task, const std::function<void(const File&)>& visit) {
  std::ranges::for_each(setup.job.inputs, visit);
  std::ranges::for_each(task.lease.data.files, visit);
}

// A file of the checkpoint takes the place of an input of its name.
std::vector<File> files_of(const Setup& setup, const Task& task) {
  std::vector<File> files = task.lease.checkpoint;
  std::set<std::string_view> restored;
  for (const File& file : task.lease.checkpoint) restored.insert(file.name);
  for_each_input(setup, task, [&](const File& input) {
    if (!restored.contains(input.name)) files.push_back(input);
  });
  return files;
}

void lay_out(const Folders& folders, const Setup& setup, const Task& task) {
  const std::vector<File> files = files_of(setup, task);
  try {
    check_storable(files);
  } catch (const Error& error) {
    if (setup.job.needs.os.empty()) throw unavailable("{}", error.what());  // Another system may store them.
    throw;
  }
  folders.clean();
  for (const File& file : files) place(file, folders.work, setup);
}

// On a full disk a failure says nothing of the pack, and a program that succeeded may not have noticed that
// its files were cut short.
void distrust_if_disk_is_full(const Setup& setup, const Ending& ending) {
  if ((ending.failure.empty() && setup.job.collect.empty()) || !is_disk_full(setup.scratch_folder)) return;
  pause(least_wait_for_room, {});
  throw unavailable("{}", lack_of_room);
}

Result result_of(Ending ending, const Setup& setup, const Row& row, const fs::path& folder,
                 ResultWriter& writer) {
  Products products{.stdout_parts = writer.store(ending.output.text())};
  try {
    products.files = collect_files(folder, names_to_collect(setup.job, row, folder, ending), writer);
  } catch (const std::runtime_error& error) {
    if (error.what() == lack_of_room) throw;
    if (ending.failure.empty()) ending.failure = fmt::format("cannot collect the results: {}", error.what());
  }
  products.stderr_parts = writer.store(ending.errors.text());
  return {.outcome = ending.failure.empty() ? Outcome::done : Outcome::failed,
          .error = ending.failure,
          .exit_code = ending.exit_code,
          .products = std::move(products)};
}

}  // namespace

Result run_command(const Setup& setup, const Task& task) {
  const JobBrief& job = setup.job;
  const Row row{task.lease.index, job.columns, task.lease.data.values};
  ResultWriter writer(setup.result_folder());
  const Folders folders(setup.scratch_folder);
  with_room(least_wait_for_room, [&] { lay_out(folders, setup, task); });

  auto argv = find_param<std::vector<std::string>>(job.params, "argv").value();
  for (std::string& argument : argv) argument = fill_placeholders(argument, row);
  std::vector<std::string> checkpoint = job.checkpoint;
  for (std::string& pattern : checkpoint) pattern = filled_pattern(pattern, row);
  auto [ending, saved] =
      attend(setup, task.lease.attempt,
             {argv, environment_for(setup, row, folders), folders.work, job.timeout}, checkpoint);
  if (!ending) return {.outcome = Outcome::returned, .products = {.files = std::move(saved)}};

  distrust_if_disk_is_full(setup, *ending);
  if (!job.needs.shares.empty()) for_each_input(setup, task, require_unchanged);
  return result_of(std::move(*ending), setup, row, folders.work, writer);
}

}  // namespace traygrid::runner

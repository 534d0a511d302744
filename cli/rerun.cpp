// Submits an earlier job again, with its files as they are now.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "cli/follow.hpp"
#include "cli/plugins/commands.hpp"
#include "cli/submit/input_files.hpp"
#include "cli/submit/origin.hpp"
#include "cli/submit/send.hpp"
#include "cli/submit/software.hpp"
#include "common/protocol/output_of.hpp"
#include "common/protocol/program.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

// If a project has moved, the user is taken to be in its new place.
void find_folders(Submission& job) {
  std::set<std::string> told;
  for (LocalPath& given : job.origin) {
    if (given.option == "table") continue;
    std::error_code absent;
    const bool is_gone = !fs::is_directory(given.folder, absent);
    if (told.insert(given.folder).second)
      is_gone ? say("{} is gone, so the inputs are read from this folder", given.folder)
              : say("Reading the inputs anew from {}", given.folder);
    if (is_gone) given.folder = fs::current_path().string();
  }
}

std::string arrival_name(const std::string& input, const std::string& folder = "") {
  const auto result = OutputOf::parse(input);
  return result ? result->name() : name_in_pack(input, folder).generic_string();
}

bool gives_software(const JobOptions& options) {
  return std::ranges::any_of(software_options,
                             [&](const auto& option) { return (options.*option.second).has_value(); });
}

// A typed input joins the old ones, and replaces one that would arrive under the same name.
void drop_overridden(const JobOptions& options, Submission& job) {
  std::set<std::string> names;
  for (const std::string& input : options.inputs) names.insert(arrival_name(input));
  std::erase_if(job.job_inputs,
                [&](const std::string& input) { return names.contains(arrival_name(input)); });
  std::erase_if(job.origin, [&](const LocalPath& given) {
    if (given.option == "input") return names.contains(arrival_name(given.path, given.folder));
    return given.option == "table" ? options.array || options.table : gives_software(options);
  });
  if (options.array) job.table.reset();
  if (options.table) job.array.reset();
  const std::string command = fmt::format("{}", fmt::join(std::get<Command>(program_of(job)).argv, " "));
  if (!options.argv.empty() && command.starts_with(job.name.substr(0, job.name.rfind("..."))))
    job.name.clear();
}

void take_origin(Submission& job, JobOptions& options, JobId old) {
  for (const auto& [option, path, folder] : job.origin) {
    const std::string place = (fs::path(folder) / path).string();
    if (option == "table") {
      say("The table keeps its rows; --table {} would read it anew", place);
      continue;
    }
    if (std::error_code absent; path.find('{') == std::string::npos && !fs::exists(place, absent))
      throw bad_input(
          "job {} took {} from {}, where it no longer is: put it back, or give its new place with --{}", old,
          path, folder, option);
    if (software_options.contains(option)) options.*software_options.at(option) = place;
  }
  std::erase_if(job.origin, [](const LocalPath& given) { return software_options.contains(given.option); });
}

// Software that came from no file here, as from a list of requirements in Python, stays as it was sent.
void keep_software(const Submission& old, Submission& job) {
  job.software = old.software;
  std::ranges::copy_if(old.inputs, std::back_inserter(job.inputs),
                       [&](const File& file) { return file.name == old.software; });
}

// The files that were typed now take the place of the old ones of their names.
void keep_files(Submission old, Submission& job) {
  std::set<std::string> taken;
  const auto note = [&](const std::vector<File>& files) {
    for (const File& file : files) taken.insert(file.name);
  };
  note(job.inputs);
  for (const auto& [index, files] : job.pack_inputs) note(files);
  for (const std::string& input : job.job_inputs) taken.insert(arrival_name(input));
  taken.insert(old.software);
  const auto keep = [&](std::vector<File>& files, std::vector<File>& into) {
    std::erase_if(files, [&](const File& file) { return taken.contains(file.name); });
    if (!files.empty()) job.origin.clear();  // It would not name all.
    std::ranges::move(files, std::back_inserter(into));
  };
  keep(old.inputs, job.inputs);
  const IndexSet indices = job.indices();
  for (auto& [index, files] : old.pack_inputs) {
    if (indices.contains(std::stoll(index))) keep(files, job.pack_inputs[index]);
  }
  auto paths =
      find_param<std::vector<std::string>>(job.params, "input_paths").value_or(std::vector<std::string>());
  std::ranges::copy(std::get<Command>(program_of(old)).input_paths, std::back_inserter(paths));
  if (!paths.empty()) job.params["input_paths"] = paths;
}

Submission redraft_command(Session& session, const Invocation& typed, Submission job, bool reads_anew) {
  JobOptions options = typed.job_options;
  drop_overridden(options, job);
  const auto argv = std::get<Command>(program_of(job)).argv;
  if (options.argv.empty()) options.argv.assign(argv.begin(), argv.end());
  Submission old{{.app = job.app,
                  .params = std::exchange(job.params, {}),
                  .inputs = std::exchange(job.inputs, {}),
                  .software = std::exchange(job.software, "")}};
  old.pack_inputs = std::exchange(job.pack_inputs, {});
  if (!reads_anew && options.table && !old.pack_inputs.empty())
    throw bad_input(
        "job {}'s packs have files of their own, which would not follow a new table: submit the job anew",
        typed.job);
  take_origin(job, options, typed.job);
  job = draft_job(options, std::move(job));
  const SoftwareArchive software(options, job, typed.stop);
  send_files(session, job);
  if (job.software.empty()) keep_software(old, job);
  if (!reads_anew) keep_files(std::move(old), job);
  return job;
}

std::optional<AppDescription> find_named(const std::vector<AppDescription>& apps, const std::string& name) {
  const auto found = std::ranges::find(apps, name, &AppDescription::name);
  return found == apps.end() ? std::nullopt : std::optional(*found);
}

// An app looks for some of its files from the working folder, so that is where it is drafted.
Submission redraft_app(Session& session, const Invocation& typed, Submission job, bool reads_anew) {
  const JobOptions& given = typed.job_options;
  if (given.array || given.table || !given.inputs.empty() || !given.argv.empty() || gives_software(given))
    throw bad_input(
        "job {} is one of {}: its files, its packs and its own options change only in a new 'traygrid "
        "submit'",
        typed.job, job.app);
  take_options(given, job);
  if (!reads_anew) return job;

  JobOptions options{.app = job.app};
  std::optional<AppDescription> app = find_named(describe_apps(), job.app);
  if (!app) app = options.plugin = find_named(published_plugins(typed), job.app);
  if (!app) throw bad_input("job {} is one of {}, which this grid no longer has", typed.job, job.app);
  fs::current_path(job.origin.front().folder);
  for (const LocalPath& named : std::exchange(job.origin, {})) {
    if (!named.option.starts_with("params.")) continue;
    const auto [names, is_first] =
        options.app_options.try_emplace(named.option.substr(named.option.find('.') + 1));
    names->second.append(is_first ? 0 : 1, '\0').append(named.path);
  }
  job.inputs.clear();
  job = draft_job(options, std::move(job));
  send_files(session, job);
  return job;
}

void rerun_job(const Invocation& typed, bool only_failed) {
  Session session = connect(typed);
  const auto status = session.get<JobStatus>(job_route(typed.job));
  if (status.app == function_app().name)
    throw bad_input(
        "job {} made calls of Python functions, and cannot be rerun: make the calls again from Python",
        status.id);
  if (status.feed)
    throw bad_input("job {} was fed its input, and cannot be rerun: feed a new job", status.id);
  auto job = session.get<Submission>(job_route(status.id, "/submission"));
  job.inherits = only_failed ? std::optional(status.id) : std::nullopt;
  const bool reads_anew = is_origin_remembered(job);
  if (!reads_anew) job.origin.clear();
  find_folders(job);
  if (!reads_anew && !(job.inputs.empty() && job.pack_inputs.empty())) {
    say("warning: job {}'s files were not read by this account on this machine, so they stay as they were "
        "sent{}",
        status.id, status.has_outputs ? "" : "; name each that has changed with --input");
  }

  const auto redraft = job.app == command_app().name ? redraft_command : redraft_app;
  const JobStatus made = post_job(session, redraft(session, typed, std::move(job), reads_anew));
  typed.json ? print_json(made) : print(fmt::format("{}\n", made.id));
  check_runnable(session, made.id, IfUnrunnable::warn);
}

}  // namespace

void add_rerun_command(const Subcommand& traygrid) {
  const Subcommand rerun = traygrid.add_for_job(
      "rerun", "Submit a job again, with its inputs as they are now, and print the new number",
      {"traygrid rerun 7", "traygrid rerun 7 --failed --memory 8G",
       "traygrid rerun 7 -- ./sim.sh --fine {index}"});
  rerun.flag("--failed", &rerun.runs(rerun_job),
             "Run only the packs that are not done; the new job inherits the others");
  rerun.takes_job_options();
}

}  // namespace traygrid::cli

#include "cli/pilot/slurm.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli::pilot {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto patience = 1min;

constexpr std::array<std::string_view, 9> final_states{"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                       "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                       "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};

constexpr std::array withheld_variables{
    // sbatch would carry them to the nodes.
    "TRAYGRID_INVITE", "TRAYGRID_WORKER_INVITE",
    // From a job that we run in ourselves, they would pass for the pilot's own.
    "SLURM_JOB_GPUS", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU", "SLURM_MEM_PER_NODE",
    // They would hide pilots, or ask questions.
    "SQUEUE_ACCOUNT", "SQUEUE_LICENSES", "SQUEUE_NAMES", "SQUEUE_PARTITION", "SQUEUE_QOS", "SCANCEL_ACCOUNT",
    "SCANCEL_INTERACTIVE", "SCANCEL_NAME", "SCANCEL_PARTITION", "SCANCEL_QOS", "SCANCEL_WCKEY"};

// env finds the command on PATH.
Child::Options through_env(const std::string& command, const std::vector<std::string>& arguments) {
  Child::Options options{.program = "/usr/bin/env"};
  for (const char* name : withheld_variables) {
    if (environment_variable(name)) options.arguments.insert(options.arguments.end(), {"-u", name});
  }
  options.arguments.push_back(command);
  options.arguments.insert(options.arguments.end(), arguments.begin(), arguments.end());
  return options;
}

std::string on_one_line(std::string text) {
  while (text.ends_with('\n')) text.pop_back();
  return replace_all(text, "\n", "; ");
}

// What --verbose adds begins with the command's name, and says nothing of an error.
std::string without_notes(const std::string& complaints) {
  std::string rest;
  for (const std::string& line : split_list(complaints, '\n')) {
    const bool is_fault =
        line.find("error") != std::string::npos || line.find("option '") != std::string::npos;
    if (is_fault || !line.starts_with("sbatch: ")) rest += line + '\n';
  }
  return on_one_line(rest);
}

std::optional<SlurmJob> job_in(const std::string& line) {
  std::istringstream fields(line);
  std::string id;
  SlurmJob job;
  for (std::string* field : {&id, &job.state, &job.reason}) std::getline(fields, *field, '\t');
  std::getline(fields, job.command);
  job.id = parse_integer(id).value_or(0);
  return job.id > 0 ? std::optional(job) : std::nullopt;
}

}  // namespace

bool SlurmJob::has_ended() const { return std::ranges::count(final_states, state) > 0; }

std::vector<SlurmJob> Slurm::jobs() const {
  std::vector<SlurmJob> jobs;
  for (const std::string& line :
       run("squeue", {"--me", "--all", "--states=all", "--noheader", "--format=%i\t%T\t%r\t%o"})) {
    if (auto job = job_in(line)) jobs.push_back(std::move(*job));
  }
  return jobs;
}

// A job that could not be submitted now still has its options listed.
Allocation Slurm::foresee(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"--test-only", "--verbose"});
  const Outcome outcome = attempt("sbatch", arguments);
  if (outcome.failure) log::warn("Slurm would take no pilot now: {}", without_notes(outcome.complaints));
  return foreseen_allocation(outcome.complaints);
}

SlurmJobId Slurm::submit(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), "--parsable");
  for (const std::string& line : run("sbatch", arguments)) {
    if (const auto id = parse_integer(line.substr(0, line.find(';')))) return *id;
  }
  throw unavailable("sbatch named no job: {}", on_one_line(read_file(complaints_)));
}

void Slurm::cancel_queued(const std::vector<SlurmJobId>& jobs) const {
  std::vector<std::string> arguments{"--quiet", "--state=PENDING"};
  for (const SlurmJobId job : jobs) arguments.push_back(std::to_string(job));
  if (!jobs.empty()) run("scancel", arguments);
}

std::optional<std::chrono::milliseconds> Slurm::time_left(const std::string& job) const {
  const std::vector<std::string> lines = run("squeue", {"--jobs=" + job, "--noheader", "--format=%L"});
  if (lines.empty()) throw unavailable("squeue does not list job {}", job);
  return parse_slurm_time(lines.back());
}

Slurm::Outcome Slurm::attempt(const std::string& command, const std::vector<std::string>& arguments) const {
  write_file(complaints_, "");
  Child::Options options = through_env(command, arguments);
  options.log = complaints_;
  Child child(options);
  const std::stop_callback give_up(stop_, [&] { child.release(); });
  const auto time_left = [this, deadline = Clock::now() + patience] {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return stop_.stop_requested() ? 0ms : std::max(left, 0ms);
  };
  Outcome outcome;
  while (auto line = child.read_line(time_left())) outcome.lines.push_back(std::move(*line));
  const std::string ending = child.finish(time_left());
  outcome.complaints = read_file(complaints_);
  if (ending == "exited with status 127")
    throw bad_input("{} is not on PATH: run this where Slurm's commands work, as on a login node", command);
  if (ending == "exited with status 0") return outcome;
  if (time_left() == 0ms) {
    outcome.failure = fmt::format("{} did not answer within {}", command, format_duration(patience));
  } else {
    outcome.failure = outcome.complaints.empty() ? command + ' ' + ending : on_one_line(outcome.complaints);
  }
  return outcome;
}

std::vector<std::string> Slurm::run(const std::string& command,
                                    const std::vector<std::string>& arguments) const {
  Outcome outcome = attempt(command, arguments);
  if (outcome.failure) throw unavailable("{}", *outcome.failure);
  return std::move(outcome.lines);
}

}  // namespace traygrid::cli::pilot

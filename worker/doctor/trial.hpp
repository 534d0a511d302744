// The agent's half of a trial. It sets out decoys, starts a runner as it would for a job, and has that try
// them. It disturbs no worker that runs, and leaves nothing behind.
#pragma once

#include "worker/agent/settings.hpp"
#include "worker/doctor/checks.hpp"

namespace traygrid::doctor {

// A new folder of this account's alone, which goes with all that is in it.
class TrialFolder {
 public:
  explicit TrialFolder(const std::filesystem::path& parent);
  TrialFolder(const TrialFolder&) = delete;
  TrialFolder& operator=(const TrialFolder&) = delete;
  ~TrialFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

enum class Work { commands, apps };

// In the sandbox that the settings have chosen. Throws if the runner cannot start, or does not answer.
std::vector<Finding> run_trial(const agent::Settings& settings, Work work);

// What an app's runner with that path's device finds of its back end. Throws likewise.
std::vector<ComputePath> survey_from_inside(const agent::Settings& settings, const ComputePath& path);

// Such as "read the owner's files" for a promise, and "shared memory" for what programs need.
std::string_view name_for_people(Check check);

// Why a command must not run in that sandbox: a promise is broken, or it has no named pipe. Empty if it may.
std::string objection_to_commands(const agent::Settings& settings);

}  // namespace traygrid::doctor

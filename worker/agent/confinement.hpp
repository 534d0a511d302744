// The agent's side of the sandbox: which one this machine can have, and what each runner may see in it.
#pragma once

#include <set>

#include "common/os/disk.hpp"
#include "worker/agent/settings.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

// Tries the methods that the settings allow, and notes the outcome in them.
void choose_method(Settings& settings);

// Does that, and logs it. Also lowers the worker's control group if packs are to run at idle priority.
void choose_confinement(Settings& settings);

// Such as "takes only built-in apps". Empty if its sandbox is good for all work, or is its owner's choice.
std::string limitation_of(const Confinement& confinement);

// Tells the master what follows from that. Call it once the profile has its apps.
void declare_confinement(const Settings& settings, WorkerProfile& profile);

// Why this worker must not run the pack of this lease, if so. The master knows as much, but the
// owner's safety does not rest on it.
std::optional<std::string> objection_to_running(const Settings& settings, const JobSpec& job,
                                                const Lease& lease);

// For a runner that keeps all its files under `folder`.
runner::Setup setup_for(const Settings& settings, const JobBrief& job, const runner::Seat& seat,
                        const std::filesystem::path& folder, const std::string& software_folder = {});

// The blobs that a sandboxed runner may read: its job's inputs, and the files of the packs that it is given.
class BlobGrants {
 public:
  explicit BlobGrants(const sandbox::Policy& policy);  // Makes the runner's folders.

  void add(const Lease& lease);
  void add(const std::vector<Part>& blobs);

 private:
  std::optional<DiskFile> list_;
  std::set<std::string> listed_;
};

// Moves the blobs that a runner made to `folder`, out of its reach.
void take_results(const runner::Setup& setup, const std::vector<Part>& blobs,
                  const std::filesystem::path& folder);

}  // namespace traygrid::agent

// Slurm's commands. A call throws `unavailable`, in Slurm's words, if its command fails or takes a minute.
#pragma once

#include <filesystem>
#include <stop_token>
#include <vector>

#include "cli/pilot/allocation.hpp"

namespace traygrid::cli::pilot {

using SlurmJobId = std::int64_t;

struct SlurmJob {
  SlurmJobId id = 0;
  std::string state;    // Such as PENDING.
  std::string reason;   // Why it is in that state, or "None".
  std::string command;  // Its script.

  bool is_queued() const { return state == "PENDING"; }
  bool has_ended() const;
};

class Slurm {
 public:
  // The commands' complaints pass through a file in `folder`.
  Slurm(const std::filesystem::path& folder, std::stop_token stop)
      : complaints_(folder / "slurm.stderr"), stop_(std::move(stop)) {}

  // This account's, with those that ended in the last minutes.
  std::vector<SlurmJob> jobs() const;
  // What `submit` would get, as far as Slurm says. It submits nothing.
  Allocation foresee(std::vector<std::string> arguments) const;
  SlurmJobId submit(std::vector<std::string> arguments) const;
  // Spares those that have begun meanwhile.
  void cancel_queued(const std::vector<SlurmJobId>& jobs) const;
  std::optional<std::chrono::milliseconds> time_left(const std::string& job) const;

 private:
  struct Outcome {
    std::vector<std::string> lines;
    std::string complaints;
    std::optional<std::string> failure;
  };

  Outcome attempt(const std::string& command, const std::vector<std::string>& arguments) const;
  std::vector<std::string> run(const std::string& command, const std::vector<std::string>& arguments) const;

  std::filesystem::path complaints_;
  std::stop_token stop_;
};

}  // namespace traygrid::cli::pilot

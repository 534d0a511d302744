// The folder that `traygrid pilot` shares with its jobs: their script, their orders and their logs.
#pragma once

#include "cli/pilot/slurm.hpp"
#include "common/protocol/invite.hpp"

namespace traygrid::cli::pilot {

// A job reads them as it begins, so a queued one follows a restart with other options. They hold secrets.
struct Orders {
  int format = 1;
  std::string group;
  Access access;  // A worker invite.
  int relay_port = 0;
  std::string relay_password;
  std::optional<std::string> relay;  // HOST:PORT, as the nodes reach it.
  std::string name;
  std::string scratch;
  std::optional<std::chrono::milliseconds> wall_time;  // For a job that cannot ask Slurm.
  std::vector<std::string> worker_arguments;
};
BOOST_DESCRIBE_STRUCT(Orders, (),
                      (format, group, access, relay_port, relay_password, relay, name, scratch, wall_time,
                       worker_arguments))

class Folder {
 public:
  explicit Folder(const std::filesystem::path& path) : path_(std::filesystem::canonical(path)) {}

  const std::filesystem::path& path() const { return path_; }
  // Slurm lists it with each job, so it tells this folder's pilots from all other jobs, whatever their names.
  std::string script() const { return (path_ / "pilot.sh").string(); }

  // New ones if there are none yet.
  Orders load_orders() const;
  // Also writes the script.
  void save_orders(const Orders& orders) const;

  std::string log_pattern() const;  // For sbatch's --output.
  // The last lines of a job's log.
  std::vector<std::string> last_words(SlurmJobId job) const;
  // Keeps the logs of these jobs, and the newest few of the others.
  void prune_logs(const std::vector<SlurmJobId>& present) const;

 private:
  std::filesystem::path log_of(SlurmJobId job) const;

  std::filesystem::path path_;
};

}  // namespace traygrid::cli::pilot

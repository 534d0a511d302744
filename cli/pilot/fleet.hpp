// Keeps as many pilots in Slurm as the waiting work would fill, within the limits.
//
// Slurm's list is the truth about which pilots there are, so a restart, or a submission whose answer was
// lost, needs no record. The master says which of them have arrived; the others are on their way to the
// waiting work.
#pragma once

#include <map>

#include "cli/pilot/folder.hpp"
#include "common/pause.hpp"
#include "common/protocol/pilots.hpp"

namespace traygrid::cli::pilot {

class Fleet {
 public:
  struct Settings {
    std::string name;
    int max_pilots = 0;
    int max_queued = 0;
    std::chrono::milliseconds first_delay{};   // After a rejection, or a pilot that came to nothing.
    std::chrono::milliseconds surplus_time{};  // A queued pilot keeps its place through a lull this long.
    std::vector<std::string> sbatch_arguments;
  };

  Fleet(Settings settings, const Slurm& slurm, const Folder& folder);

  // False only if it is known that Slurm has none of ours.
  bool may_have_pilots() const { return !is_listed_ || !pilots_.empty(); }
  void steer(const std::vector<SlurmJob>& jobs, const Demand& demand);
  // Whether the worker is a pilot that was submitted with the present arguments.
  bool has_submitted(const std::string& worker) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Member {
    SlurmJob job;
    bool submitted_here = false;
    bool arrived = false;
    bool proven = false;
    bool cancelled = false;

    bool is_on_its_way() const { return !arrived && !cancelled && job.state != "COMPLETING"; }
    bool is_queued() const { return !arrived && !cancelled && job.is_queued(); }
  };

  std::string worker_name(SlurmJobId job) const;
  void note_arrivals(const Demand& demand);
  void note_departures(const std::vector<SlurmJob>& jobs, bool work_waits);
  bool bid_farewell(const Member& pilot, bool work_waits) const;
  int count(bool (Member::*holds)() const) const;
  void submit(int wanted);
  void cancel(int surplus);
  void report(const Demand& demand);

  Settings settings_;
  const Slurm& slurm_;
  const Folder& folder_;
  std::map<SlurmJobId, Member> pilots_;
  bool is_listed_ = false;
  Backoff rejections_;
  Backoff failures_;
  bool on_probation_ = false;  // Since the last failure, no pilot has proven itself.
  Clock::time_point not_before_;
  std::optional<Clock::time_point> surplus_since_;
  std::string last_report_;
};

}  // namespace traygrid::cli::pilot

// The worker's choice of device for a pack. The master decides only how many cores and GPUs it gets.
#pragma once

#include <map>
#include <set>

#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

// The most preferred path that the job allows, on cards that are not taken. Nothing if there are too few of
// those.
std::optional<runner::Seat> choose_seat(const Hardware& hardware, const std::set<std::string>& taken_gpus,
                                        const JobSpec& job, const Lease& lease);

// Puts these cards first, so that an app's pack gets one of them if it is free.
void prefer_gpus(Hardware& hardware, const std::vector<std::string>& gpus);

// The GPU paths on which a job's packs have failed since the last success there. A pack avoids one that it
// has failed on, and all packs do once a second has.
class PathFailures {
 public:
  void note_failure(const runner::Seat& seat, const Lease& lease);
  void note_success(const runner::Seat& seat);
  // Falls back to the next path: the same card under another back end, another card, and then the cores.
  std::optional<runner::Seat> choose_seat(Hardware hardware, const std::set<std::string>& taken_gpus,
                                          const JobSpec& job, Lease lease) const;

 private:
  using Path = std::pair<Backend, int>;
  static Path path_of(const runner::Seat& seat);

  std::map<Path, std::set<PackId>> failed_;
};

}  // namespace traygrid::agent

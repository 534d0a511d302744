// How fast blobs travel between the workers and the master, by the workers' own accounts.
//
// A slow transfer may be the fault of the worker's link or of the master's, which all share. That can only be
// told by comparing workers, so their transfers are reviewed together, between rounds. All rates are in bytes
// a second. A link that is thought slow gets no work by which to prove otherwise, so old measurements are
// forgotten.
#pragma once

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class LinkRate {
 public:
  void note(const Traffic& total, Time now);
  // Other workers may have been using the master's link at the time.
  double latest(Time now) const { return now < latest_until_ ? latest_ : usual_link_bytes_per_second; }
  // This is what the worker's own link can carry.
  double own(Time now) const { return now < own_until_ ? own_ : usual_link_bytes_per_second; }

  // Gives the rate of all that it has moved since the last review, if there is any.
  std::optional<double> take_unreviewed(Time now);
  // Its own link was what held a transfer to this rate.
  void note_own(double rate, Time now);

 private:
  Traffic counted_;
  Traffic unreviewed_;
  double latest_ = 0;
  Time latest_until_{};
  double own_ = 0;
  Time own_until_{};
};

class MasterLink {
 public:
  // Until it has been measured, it is taken to carry 10 Gbit/s, which is about what a master can encrypt.
  double rate(Time now) const { return now < known_until_ ? rate_ : 10 * usual_link_bytes_per_second; }

  void review(const std::vector<LinkRate*>& workers, Time now);

 private:
  double rate_ = 0;
  double when_full_ = 0;  // It has lately carried so much while it held the workers back.
  Time known_until_{};
};

}  // namespace traygrid::scheduler

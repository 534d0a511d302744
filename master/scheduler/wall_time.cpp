#include "master/scheduler/wall_time.hpp"

#include <algorithm>

#include "master/scheduler/pace.hpp"
#include "master/scheduler/placement.hpp"

namespace traygrid::scheduler {
namespace {

constexpr double margin_of_error = 1.2;

// Zero if nothing is known.
Seconds length_of(const Worker& worker, const Job& job, const Pack* pack) {
  const Terms& terms = job.terms();
  const auto share = place(terms, worker.offer, resources_of(worker.offer.profile.hardware));
  const auto expected = share && !job.is_planning() ? expected_time(job, worker, *share) : std::nullopt;
  if (terms.timeout && !expected) return *terms.timeout;
  const Seconds length =
      margin_of_error * std::max<Seconds>(expected.value_or(job.outlasted), pack ? pack->outlasted : Time{});
  return terms.timeout ? std::min<Seconds>(length, *terms.timeout) : length;
}

}  // namespace

// A pack is also saved when it is handed back, so pilots whose whole term is short still get on with it.
std::optional<Seconds> lacking_time(const Book& book, const Worker& worker, const Job& job,
                                    const Pack* pack) {
  if (!worker.leaves_at) return std::nullopt;
  Seconds needed = length_of(worker, job, pack);
  if (const auto interval = job.terms().checkpoint_interval) {
    const auto& pilot = worker.offer.profile.pilot;
    needed =
        std::min<Seconds>(needed, pilot && pilot->term ? std::min(*interval, *pilot->term / 2) : *interval);
  }
  return *worker.leaves_at - book.now() > needed ? std::nullopt : std::optional(needed);
}

}  // namespace traygrid::scheduler

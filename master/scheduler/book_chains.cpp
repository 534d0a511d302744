// Jobs whose packs each wait for the pack of the same index in another job.
#include <algorithm>
#include <utility>

#include "master/scheduler/book.hpp"

namespace traygrid::scheduler {

void Book::pass_result_on(const PackId& done) {
  for (auto link = consumers_.lower_bound({done.job, {}});
       link != consumers_.end() && link->first == done.job; ++link) {
    Job& consumer = jobs_.at(link->second);
    consumer.note_result_of(done);
    consumer.open_packs().contains(done.index) ? refresh_pack(consumer, consumer.pack(done.index))
                                               : touch(consumer);
  }
}

// A pack that waits must not hold up later ones that need not, so it is opened, and the cursor moves on.
void Book::review_chains() {
  while (!to_review_.empty()) {
    const auto found = jobs_.find(to_review_.extract(to_review_.begin()).value());
    if (found == jobs_.end()) continue;
    Job& job = found->second;
    while (const auto index = job.pack_to_pass_over()) refresh_pack(job, job.pack(*index));
    if (const auto source = source_that_strands(job)) fail_for_prerequisite(job.id(), *source);
  }
}

// A job goes on for as long as any of its packs still may.
std::optional<JobId> Book::source_that_strands(const Job& job) const {
  std::optional<JobId> source;
  const auto lacks = [&](const auto& is_lacking) {
    return std::ranges::any_of(job.terms().upstream, [&](const Upstream& upstream) {
      if (jobs_.contains(upstream.job) || !is_lacking(upstream)) return false;
      source = upstream.job;
      return true;
    });
  };
  const auto cursor = job.cursor();
  if (cursor && !lacks([&](const Upstream& upstream) { return *cursor > upstream.reached; })) return {};
  const bool all_wait =
      std::all_of(job.open_packs().rbegin(), job.open_packs().rend(), [&](const auto& open) {
        return std::ranges::none_of(open.second.attempts,
                                    [&](AttemptId id) { return is_live(attempt(id).phase); }) &&
               lacks([&](const Upstream& upstream) { return upstream.lacks(open.first); });
      });
  if (!all_wait) return {};
  return source;
}

}  // namespace traygrid::scheduler

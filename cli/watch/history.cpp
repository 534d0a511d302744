#include "cli/watch/history.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"

namespace traygrid::cli::watching {

void History::read_new_jobs() { read_after(newest_); }

void History::refresh() {
  if (std::chrono::steady_clock::now() - all_read_at_ > std::chrono::minutes(1)) return read_all();
  const JobId newest = newest_;
  if (newest == JobId()) return read_new_jobs();
  if (!read_after({(unfinished_.empty() ? newest : *unfinished_.begin()).value - 1}).contains(newest))
    read_all();
}

// A master that has been restored from a backup knows less than before.
void History::read_all() {
  files_.clear();
  places_.clear();
  unfinished_.clear();
  const JobId newest = std::exchange(newest_, {});
  if (!read_after(newest_).contains(newest) && newest != JobId()) has_lost_jobs_ = true;
  all_read_at_ = std::chrono::steady_clock::now();
}

std::set<JobId> History::read_after(JobId job) {
  std::set<JobId> read;
  for (std::optional<std::string> after = std::to_string(job.value); after;) {
    auto page = session_.get<Page<WatchedJob>>(fmt::format("/watches/{}/jobs?after={}", watch_, *after));
    after = page.next;
    for (WatchedJob& each : page.items) {
      read.insert(each.job);
      newest_ = std::max(newest_, each.job);
      unfinished_.erase(each.job);
      if (each.state && !has_ended(*each.state)) unfinished_.insert(each.job);
      places_[each.fingerprint.identity] = {each.name_sha256, each.version};
      Chain& chain = files_[each.name_sha256][each.version];
      const auto known = std::ranges::find(chain, each.job, &WatchedJob::job);
      (known == chain.end() ? chain.emplace_back() : *known) = std::move(each);
    }
  }
  return read;
}

const Chain* History::latest_of(const std::string& name) const {
  const auto versions = files_.find(sha256(name));
  return versions == files_.end() ? nullptr : &versions->second.rbegin()->second;
}

const Chain* History::with_identity(const std::string& identity) const {
  const auto place = places_.find(identity);
  return place == places_.end() ? nullptr : &files_.at(place->second.first).at(place->second.second);
}

}  // namespace traygrid::cli::watching

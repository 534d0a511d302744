#include "master/activity/change_log.hpp"

#include <utility>

namespace traygrid {
namespace {

constexpr std::size_t max_jobs = 20'000;

}  // namespace

std::uint64_t ChangeLog::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::optional<std::vector<ChangeLog::Change>> ChangeLog::between(std::uint64_t after, std::uint64_t until,
                                                                 std::size_t limit) const {
  const std::scoped_lock lock(mutex_);
  if (after < forgotten_) return std::nullopt;
  std::vector<Change> found;
  for (auto next = changes_.upper_bound(after);
       next != changes_.end() && next->first <= until && found.size() < limit; ++next)
    found.push_back(next->second);
  return found;
}

void ChangeLog::add(Change change) {
  const std::scoped_lock lock(mutex_);
  change.number = ++latest_;
  if (change.former_owner) ++deletion_mark_;
  changes_.erase(std::exchange(numbers_[change.job], latest_));
  changes_.emplace(latest_, std::move(change));
  if (changes_.size() <= max_jobs) return;
  const auto oldest = changes_.extract(changes_.begin());
  forgotten_ = oldest.key();
  numbers_.erase(oldest.mapped().job);
}

}  // namespace traygrid

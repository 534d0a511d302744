#include "master/activity/full_disk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/log.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

constexpr std::chrono::minutes life_of_refusal{1};  // A worker tries again well within this.
constexpr std::chrono::minutes time_between_warnings{10};

bool is_handing_in(const scheduler::Book& book, WorkerId worker, std::optional<JobId> job = {}) {
  return std::ranges::any_of(book.attempts_of(worker), [&](AttemptId id) {
    const scheduler::Attempt& attempt = book.attempt(id);
    return attempt.phase == scheduler::Phase::uploading && job.value_or(attempt.pack.job) == attempt.pack.job;
  });
}

}  // namespace

void FullDisk::note_refusal(WorkerId worker, std::uint64_t bytes) {
  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  last_refusals_[worker] = now;
  if (last_warning_ && now - *last_warning_ < time_between_warnings) return;
  last_warning_ = now;
  log::warn("{} of a result do not fit in {}: workers keep their results until there is room on {}",
            format_size(bytes), blobs_.folder().string(), describe_disk());
}

std::optional<std::string> FullDisk::complaint(const scheduler::Book& book, WorkerId worker) const {
  if (!is_handing_in(book, worker) || std::ranges::count(refused_workers(), worker) == 0) return std::nullopt;
  return "its results wait for room on " + describe_disk();
}

std::optional<std::string> FullDisk::complaint(const scheduler::Book& book, JobId job) const {
  const auto holders = std::ranges::count_if(
      refused_workers(), [&](WorkerId worker) { return is_handing_in(book, worker, job); });
  if (holders == 0) return std::nullopt;
  return fmt::format("its results wait on {} for room on {}; delete old jobs, or tell the admin",
                     counted(holders, "worker"), describe_disk());
}

std::vector<WorkerId> FullDisk::refused_workers() const {
  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  std::vector<WorkerId> workers;
  for (const auto& [worker, time] : last_refusals_) {
    if (now - time < life_of_refusal) workers.push_back(worker);
  }
  return workers;
}

std::string FullDisk::describe_disk() const {
  return fmt::format("the master's disk, which is full ({} left)", format_size(blobs_.free_bytes()));
}

}  // namespace traygrid

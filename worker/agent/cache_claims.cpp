#include "worker/agent/cache_claims.hpp"

#include <fstream>

namespace traygrid::agent {
namespace {

constexpr std::size_t names_worth_pruning = 1000;

}  // namespace

CacheClaims::CacheClaims(const std::filesystem::path& data_folder,
                         std::function<bool(const std::string&)> is_cached)
    : file_(data_folder / file_name), is_cached_(std::move(is_cached)) {
  std::ifstream lines(file_);
  JobId job;
  for (std::string name; lines >> job.value >> name;) jobs_of_[name].insert(job);
  if (lines.is_open() && !lines.eof()) save();  // Or the damage would hide all that is added after it.
}

void CacheClaims::add(JobId job, const std::vector<std::string>& names) {
  if (jobs_of_.size() > 2 * names_after_pruning_ + names_worth_pruning) {
    std::erase_if(jobs_of_, [&](const auto& entry) { return !is_cached_(entry.first); });
    names_after_pruning_ = jobs_of_.size();
    save();
  }
  std::ofstream lines;
  for (const std::string& name : names) {
    if (!jobs_of_[name].insert(job).second) continue;
    if (!lines.is_open()) lines.open(file_, std::ios::app);
    lines << job.value << ' ' << name << '\n';
  }
}

void CacheClaims::forget(const std::vector<JobId>& jobs) {
  if (jobs.empty()) return;
  const std::set<JobId> gone(jobs.begin(), jobs.end());
  for (auto& [name, claimants] : jobs_of_)
    std::erase_if(claimants, [&](JobId job) { return gone.contains(job); });
  std::erase_if(jobs_of_, [](const auto& entry) { return entry.second.empty(); });
  save();
}

std::vector<JobId> CacheClaims::jobs() const {
  std::set<JobId> all;
  for (const auto& [name, claimants] : jobs_of_) all.insert(claimants.begin(), claimants.end());
  return {all.begin(), all.end()};
}

void CacheClaims::save() const {
  std::ofstream lines(file_);
  for (const auto& [name, claimants] : jobs_of_) {
    for (const JobId job : claimants) lines << job.value << ' ' << name << '\n';
  }
}

}  // namespace traygrid::agent

// The kinds of pilot that some `traygrid pilot` has just asked about, and so stands ready to raise. Any
// thread may call.
#pragma once

#include <map>
#include <mutex>

#include "common/protocol/work.hpp"

namespace traygrid {

class PilotSources {
 public:
  void note(const WorkerProfile& profile) {
    const std::scoped_lock lock(mutex_);
    forget_silent();
    const std::string& group = profile.pilot.value().group;
    if (sources_.size() < most_sources || sources_.contains(group)) sources_[group] = {profile, Clock::now()};
  }

  std::vector<WorkerProfile> profiles() {
    const std::scoped_lock lock(mutex_);
    forget_silent();
    std::vector<WorkerProfile> profiles;
    profiles.reserve(sources_.size());
    for (const auto& [group, source] : sources_) profiles.push_back(source.profile);
    return profiles;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Source {
    WorkerProfile profile;
    Clock::time_point asked_at;
  };

  static constexpr std::size_t most_sources = 64;
  static constexpr std::chrono::minutes memory{1};

  void forget_silent() {
    std::erase_if(sources_, [](const auto& entry) { return Clock::now() - entry.second.asked_at > memory; });
  }

  std::mutex mutex_;
  std::map<std::string, Source> sources_;
};

}  // namespace traygrid

// The machine as the agent finds it: what its owner allows, and what its hardware can do. Both change while
// the agent runs, and both outlast its sessions with the master.
#pragma once

#include <mutex>

#include "worker/agent/confinement.hpp"
#include "worker/agent/tenure.hpp"
#include "worker/hardware/watch.hpp"
#include "worker/idle/steward.hpp"

namespace traygrid::agent {

class Site {
 public:
  // `leave` is called when the owner takes the machine off the grid, or a pilot's stay is over.
  Site(const Settings& settings, std::function<void()> leave)
      : steward_({settings.data, settings.socket, settings.rules, [this] { ring(); }, leave,
                  limitation_of(settings.confinement), settings.confinement.remedy}),
        watch_([this] { ring(); }),
        tenure_(settings.pilot, std::move(leave)) {}

  idle::Steward& steward() { return steward_; }
  hardware::Watch& watch() { return watch_; }
  Tenure& tenure() { return tenure_; }

  // `listener`, which may be empty, is called at each change on some other thread, and must only take note.
  void on_change(std::function<void()> listener) {
    const std::scoped_lock lock(mutex_);
    listener_ = std::move(listener);
  }

 private:
  void ring() {
    const std::scoped_lock lock(mutex_);
    if (listener_) listener_();
  }

  std::mutex mutex_;
  std::function<void()> listener_;
  idle::Steward steward_;
  hardware::Watch watch_;
  Tenure tenure_;
};

}  // namespace traygrid::agent

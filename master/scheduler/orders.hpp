// How people steer jobs and workers. Each order may be repeated, and one for a job that has ended does
// nothing.
#pragma once

#include <variant>

#include "common/protocol/allotment.hpp"
#include "master/scheduler/effects.hpp"

namespace traygrid::scheduler {

struct Pause {
  JobId job;
};

struct Resume {
  JobId job;
};

struct Cancel {
  JobId job;
};

struct SetPriority {
  JobId job;
  int priority = 0;
};

struct SetMode {
  WorkerId worker;
  Mode mode = Mode::enabled;
};

struct Reserve {
  WorkerId worker;
  std::optional<JobId> job;  // Nothing releases it.
};

// Takes the worker off the grid for good, and offers its packs again.
struct RemoveWorker {
  WorkerId worker;
};

// Whoever gives this order also stores it.
struct SetAllotment {
  std::string user;
  Allotment allotment;
};

using Order = std::variant<Pause, Resume, Cancel, SetPriority, SetMode, Reserve, RemoveWorker, SetAllotment>;

}  // namespace traygrid::scheduler

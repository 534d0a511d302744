// What admins learn of the workers, and how they steer many at once. schema/openapi.yaml documents it as
// JSON.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "common/protocol/ids.hpp"

namespace traygrid {

// How an offline worker went. The first two have said so, and the third has not.
BOOST_DEFINE_ENUM_CLASS(Absence, asleep, stopped, silent)

BOOST_DEFINE_ENUM_CLASS(TroubleKind, silent, not_woken, benched, sandbox, gpu, disk, idleness, release_key,
                        outdated)

// Something about a worker that its admin should mend.
struct Trouble {
  TroubleKind kind = TroubleKind::silent;
  std::string detail;
};
BOOST_DESCRIBE_STRUCT(Trouble, (), (kind, detail))

// It is the whole machine's, and so includes the owner's programs.
struct MachineLoad {
  double cpu = 0;  // The share of all cores that was busy since the last reading.
  std::uint64_t memory_bytes = 0;
  std::uint64_t free_memory_bytes = 0;
  std::optional<std::uint64_t> free_disk_bytes;  // On the disk of the worker's data folder.
};
BOOST_DESCRIBE_STRUCT(MachineLoad, (), (cpu, memory_bytes, free_memory_bytes, free_disk_bytes))

struct LogLine {
  std::int64_t at_ms = 0;  // Since 1970, by the worker's clock.
  bool warning = false;
  std::string text;

  bool operator==(const LogLine&) const = default;
};
BOOST_DESCRIBE_STRUCT(LogLine, (), (at_ms, warning, text))

BOOST_DEFINE_ENUM_CLASS(WorkerAction, drain, disable, enable, reserve, release, revoke, wake)

// One action for all workers that have a tag.
struct TagOrder {
  std::optional<WorkerAction> action;
  std::string tag;
  std::optional<JobId> job;  // To reserve them for.
};
BOOST_DESCRIBE_STRUCT(TagOrder, (), (action, tag, job))

}  // namespace traygrid

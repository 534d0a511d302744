// What `traygrid pilot` asks the master, to know how many workers are worth starting.
#pragma once

#include <algorithm>

#include "common/protocol/work.hpp"

namespace traygrid {

// A pilot computes for this much of its wall time. In the rest it hands back its packs and leaves.
inline std::chrono::milliseconds term_within(std::chrono::milliseconds wall_time) {
  return wall_time - std::min<std::chrono::milliseconds>(wall_time / 4, std::chrono::seconds(30));
}

struct DemandRequest {
  WorkerProfile profile;  // Of a pilot as it would arrive.
  int most_pilots = 1;    // The master counts no further.
};
BOOST_DESCRIBE_STRUCT(DemandRequest, (), (profile, most_pilots))

struct PresentPilot {
  std::string name;
  bool proven = false;  // It has brought a result, or has been at one pack for a minute.
};
BOOST_DESCRIBE_STRUCT(PresentPilot, (), (name, proven))

struct Demand {
  int pilots = 0;                       // How many more the waiting packs would fill.
  std::optional<std::string> obstacle;  // What keeps such a pilot from the first job that it cannot serve.
  std::vector<PresentPilot> present;    // The connected ones of the profile's group.
  std::optional<WorkerProfile> newest;  // Of those.
  std::vector<std::string> urls;        // The master's.
  std::vector<std::string> blob_urls;   // Where workers reach blobs that the master does not serve itself.
};
BOOST_DESCRIBE_STRUCT(Demand, (), (pilots, obstacle, present, newest, urls, blob_urls))

}  // namespace traygrid

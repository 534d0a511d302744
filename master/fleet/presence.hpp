// What the master remembers of a worker's comings and goings. It outlasts a restart.
#pragma once

#include "common/protocol/vitals.hpp"

namespace traygrid::fleet {

// Members that end in `_ms` are milliseconds since 1970.
struct Presence {
  std::int64_t seen_ms = 0;
  std::string address;
  std::optional<Absence> absence;
  std::vector<NetworkPlace> networks;
  std::optional<WakeConsent> wake;
  int wake_tries = 0;  // These are for waiting work, since it last computed or came back by itself.
  std::int64_t woken_ms = 0;
  std::string woken_by;
};
BOOST_DESCRIBE_STRUCT(Presence, (),
                      (seen_ms, address, absence, networks, wake, wake_tries, woken_ms, woken_by))

}  // namespace traygrid::fleet

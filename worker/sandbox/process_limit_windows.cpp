// Windows has no such limit.
#include "worker/sandbox/process_limit.hpp"

namespace traygrid::sandbox {

void leave_processes_to_worker() {}

void await_room_for_threads() {}

std::optional<int> processes_if_used_up(const std::vector<int>& /*pack*/) { return std::nullopt; }

}  // namespace traygrid::sandbox

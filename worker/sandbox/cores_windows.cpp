// Windows places packs' threads itself.
#include "worker/sandbox/cores.hpp"

namespace traygrid::sandbox {

struct CoreClaim::Marks {};

CoreClaim::CoreClaim(int /*count*/, const std::vector<int>& /*preferred*/,
                     const std::vector<int>& /*avoided*/) {}

CoreClaim::~CoreClaim() = default;

void hold_to_cores(int /*runner*/, const std::vector<int>& /*cores*/) {}

}  // namespace traygrid::sandbox

// The runner's side of common/plugin/trial.hpp.
#pragma once

namespace traygrid::runner {

// Call while the process has one thread.
[[noreturn]] void try_plugin();

}  // namespace traygrid::runner

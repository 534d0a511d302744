// The runner's half of a trial: it does what a pack might do, with a pack's rights, and says what came of it.
#pragma once

#include <functional>
#include <map>

#include "worker/runner/core/messages.hpp"

namespace traygrid::doctor {

// In the order of the checks. An app's runner tries only the promises and its folders.
std::vector<Finding> try_from_inside(const runner::Setup& setup, const Decoys& decoys);

// Each action throws if the system keeps it from doing its thing.
using Actions = std::map<Check, std::function<void()>>;

// The actions that need the operating system. Both arguments must outlive them.
Actions system_actions(const runner::Setup& setup, const Decoys& decoys);

// Where programs put temporary files, whatever their variables say.
std::vector<std::filesystem::path> fixed_temporary_folders();

// On Windows, `traygrid-runner` starts itself with this flag, since a pack's program does not get its pipes
// in the way that the runner does. It then calls the function, which throws if it cannot use a named pipe.
inline constexpr std::string_view named_pipe_flag = "--try-named-pipe";
void use_named_pipe(const std::filesystem::path& folder);

}  // namespace traygrid::doctor

// The command app: lays out a pack's inputs, runs the user's program among them, and gathers what it made.
#pragma once

#include "worker/runner/command/pack_folders.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

Result run_command(const Setup& setup, const Task& task, PackFolders& folders);

}  // namespace traygrid::runner

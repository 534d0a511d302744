// The command app: lays out a pack's inputs, runs the user's program among them, and gathers what it made.
#pragma once

#include "worker/runner/messages.hpp"
#include "worker/runner/pack_folders.hpp"

namespace traygrid::runner {

Result run_command(const Setup& setup, const Task& task, PackFolders& folders);

}  // namespace traygrid::runner

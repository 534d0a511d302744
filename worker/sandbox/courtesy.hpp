// Keeps packs out of the owner's way. The scheduler weighs a thread only against others of its group, so the
// groups must be lowered too. All of this is done as far as the system allows, and none of it fails.
#pragma once

#include <filesystem>
#include <vector>

namespace traygrid::sandbox {

// Gives idle processor and disk priority to the calling thread and all that it starts.
void lower_this_thread();

// Lowers their sessions, and makes them the first to go when memory runs out. Any process can start a new
// session, which the scheduler treats as a new group, so call this now and then.
void lower_processes(const std::vector<int>& processes);

// Lowers the control group that holds the worker, unless it also holds something else, such as a terminal.
void lower_control_group();
void lower_control_group(const std::filesystem::path& group);

}  // namespace traygrid::sandbox

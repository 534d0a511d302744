// Confines a runner, and all that it starts, for the rest of its life.
//
// No folder of blobs is visible inside. A second process, the keeper, stays outside and opens those blobs
// that the agent has listed. Each of the two ends when the other does.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "worker/sandbox/policy.hpp"

namespace traygrid::sandbox {

// What this platform has, the strongest first.
std::vector<Method> methods();
// Why they are worth less here than they seem; empty if they are not.
std::string caveat();

// Call while the process has one thread. Returns in a new, confined process, while the calling one becomes
// the keeper. Throws, in either of them, if the system refuses. Does nothing for Method::off.
//
// `first_line` is all that the program has taken from stdin. Windows cannot fork, so there the new process
// begins at `main`, and is told that line again.
void enter(const Policy& policy, std::string_view first_line);

// In namespaces, a command's runner sees its scratch folder at a short path, in place of the real one.
std::optional<std::filesystem::path> moved_scratch_folder();

// The folders beyond its scratch folder that this sandbox has for packs to write to, such as /tmp. With each
// come the entries that are part of the sandbox, as when a share lies there.
std::map<std::filesystem::path, std::set<std::string>> temporary_folders();

// Whether this sandbox has System V IPC of its own, in which something is left.
bool holds_ipc_objects();

// Like DiskFile::read_at. Inside a sandbox it goes through the keeper. Any thread may call.
std::size_t read_blob(const std::filesystem::path& folder, const std::string& sha256, std::uint64_t offset,
                      std::span<char> bytes);

// Closes the blobs that `read_blob` has kept open, so that the cache can free their room.
void close_blobs();

}  // namespace traygrid::sandbox

// Puts a command's inputs, and the files of its checkpoint, into its working folder.
#pragma once

#include <filesystem>
#include <functional>

#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

void for_each_input(const Setup& setup, const Task& task, const std::function<void(const File&)>& visit);

// The folder must be empty. Each copy gets its file's modification time. But none may look newer than what
// the pack is about to write, so times that lie ahead of this machine's clock are moved to just before now,
// in their order. Files whose time is unknown all get the latest.
void lay_out(const std::filesystem::path& folder, const Setup& setup, const Task& task);

// Puts one more input there. Returns false if it has made a link, and not a copy.
bool place(const File& input, const std::filesystem::path& folder, const Setup& setup);

}  // namespace traygrid::runner

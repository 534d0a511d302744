// How stdout and stderr travel among the files of a checkpoint.
//
// The first entry is a folder with a random name, and the next two are the streams within it. The pack's own
// files follow. Release 0.1.0 saved no folder, so a checkpoint that begins with a file has no streams.
#pragma once

#include <span>
#include <vector>

#include "worker/runner/core/messages.hpp"
#include "worker/runner/core/spool.hpp"

namespace traygrid::runner {

// The entries that a checkpoint begins with.
std::vector<File> save_streams(const Streams& streams, ResultWriter& writer);

// Fills new streams with what the checkpoint has of them.
void restore_streams(std::span<const File> checkpoint, const Setup& setup, Streams& streams);

// The checkpoint without its streams.
std::span<const File> own_files_of(std::span<const File> checkpoint);

}  // namespace traygrid::runner

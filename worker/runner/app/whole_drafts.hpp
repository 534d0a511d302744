// In a private grid's output folder, packs write their parts of a large output straight into its draft, and
// nothing is copied. On a share that would be unsafe: a pack that was given up for lost may still be writing.
//
// Such a part is a File whose path is the draft's, followed by '@' and its offset.
#pragma once

#include <optional>

#include "worker/runner/core/messages.hpp"
#include "worker/runner/core/result_writer.hpp"

namespace traygrid::runner {

// Keeps the drafts in `folder`, and leaves files that have no destination to `others`.
std::unique_ptr<StepFiles> with_whole_drafts(std::unique_ptr<StepFiles> others, std::filesystem::path folder,
                                             int threads);

// If some of `parts` lie in a draft, writes the others into it too, and returns its path.
std::optional<std::filesystem::path> complete_draft(const std::vector<File>& parts, const Setup& setup);

}  // namespace traygrid::runner
